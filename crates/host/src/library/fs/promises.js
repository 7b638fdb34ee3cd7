// The file system, with promises. Only `readFile` leaves the main thread.
"use strict";
const fs = builtin("fs");

const promises = {
  readFile: (file, options) =>
    new Promise((resolve, reject) => fs.readFile(file, options, (error, data) => (error ? reject(error) : resolve(data)))),
};
for (const name of ["writeFile", "appendFile", "stat", "lstat", "readdir", "realpath"]) {
  promises[name] = async (...values) => fs[`${name}Sync`](...values);
}
return promises;
