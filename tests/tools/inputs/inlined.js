function heavy(x) {
  return (((x / 3 + 1) / 5 + 1) / 7 + 1) / 9;
}
function outer(turns) {
  let x = 0.5;
  for (let turn = 0; turn < turns; turn++) x = heavy(x);
  return x;
}
for (let round = 0; round < 100; round++) outer(1e5);
