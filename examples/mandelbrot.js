// Draws the Mandelbrot set. Its inner loop is plain floating-point code once optimized; compare:
//   propfan examples/mandelbrot.js
//   propfan --max-tier=interpreter examples/mandelbrot.js
const COLUMNS = 78;
const ROWS = 30;
const LIMIT = 5000;
const SHADES = " .:-=+*#%";

/** @type {(real: number, imaginary: number) => number} */
function stepsToEscape(real, imaginary) {
  let x = 0;
  let y = 0;
  let steps = 0;
  while (steps < LIMIT && x * x + y * y <= 4) {
    const nextX = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = nextX;
    steps++;
  }
  return steps;
}

const start = performance.now();
for (let row = 0; row < ROWS; row++) {
  let line = "";
  for (let column = 0; column < COLUMNS; column++) {
    const steps = stepsToEscape((2.8 * column) / COLUMNS - 2.1, (2.4 * (row + 0.5)) / ROWS - 1.2);
    line += steps === LIMIT ? "@" : SHADES[Math.min(Math.floor(steps / 3), SHADES.length - 1)];
  }
  console.log(line);
}
console.log(`${(performance.now() - start).toFixed(1)} ms`);
