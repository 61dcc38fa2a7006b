// node validate.js VALIDATOR FILE...: prints the Khronos validator's errors as a JSON list.
const fs = require("fs");
const path = require("path");

const [validator, ...files] = process.argv.slice(2);

// Node keeps small files in one shared array, and the validator overlooks their offset in it.
const bytes = (file) => new Uint8Array(fs.readFileSync(file));

async function errorsIn(file) {
  const read = async (uri) => bytes(path.resolve(path.dirname(file), decodeURI(uri)));
  const options = { externalResourceFunction: read, maxIssues: 0 };
  const { issues } = await require(validator).validateBytes(bytes(file), options);
  const errors = issues.messages.filter((issue) => issue.severity === 0);
  return errors.map((issue) => `${path.basename(file)}${issue.pointer}: ${issue.message}`);
}

Promise.all(files.map(errorsIn)).then((errors) => console.log(JSON.stringify(errors.flat())));
