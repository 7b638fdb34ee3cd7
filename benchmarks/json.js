// JSON.parse and JSON.stringify on the real files that JSON_SMALL and JSON_LARGE name. It runs after harness.js.

for (const [size, n] of [["small", 2000], ["large", 0.1]]) {
  const text = require("fs").readFileSync(process.env[`JSON_${size.toUpperCase()}`], "utf8");
  const value = JSON.parse(text);
  const repeatedly = (work) => (n) => {
    let hash = 0;
    for (let i = 1; i <= n; i++) hash = mix(hash, work());
    return hash;
  };
  operation(`parse-${size}`, n, repeatedly(() => Object.keys(JSON.parse(text)).length));
  operation(`stringify-${size}`, n, repeatedly(() => mixText(0, JSON.stringify(value).slice(-64))));
}
