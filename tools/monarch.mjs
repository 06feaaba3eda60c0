// Monaco's own tokenizer, as an oracle and a peer. JIBE_MONACO names the `monaco-editor` package.
//
//   dump LANGUAGE                  one of Monaco's definitions, as JSON
//   tokenize DEFINITION FILE...    a line for each file: [[offset in bytes, class], ...]
//   time DEFINITION FILE...        the processor seconds of the best of three passes

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const root = `${process.env.JIBE_MONACO}/esm/vs`;
const [command, subject, ...paths] = process.argv.slice(2);
const read = (path) => readFileSync(path, "utf8");

async function dump(name) {
  // Some import the whole editor, which needs a browser, for one enum of their configuration.
  const source = read(`${root}/languages/definitions/${name}/${name}.js`)
    .replace(/^import .*/gm, "const languages = { IndentAction: {} };");
  const { language } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  return JSON.stringify(language, (_, value) => (value instanceof RegExp ? value.source : value));
}

async function load(path) {
  const module = (name) => import(pathToFileURL(`${root}/editor/standalone/common/monarch/${name}.js`));
  const [{ compile }, { MonarchTokenizer }] = await Promise.all(["monarchCompile", "monarchLexer"].map(module));
  const settings = { getValue: () => Infinity, onDidChangeConfiguration: () => ({ dispose() {} }) };
  return new MonarchTokenizer({}, {}, "test", compile("test", JSON.parse(read(path))), settings);
}

function tokenize(tokenizer, text) {
  const all = [];
  const add = (offset, type) => all.at(-1)?.[1] === type || all.push([offset, type]);
  let [state, start] = [tokenizer.getInitialState(), 0];
  for (const [whole, line, end] of text.matchAll(/([^\r\n]*)(\r\n?|\n|$)/g)) {
    const { tokens, endState } = tokenizer.tokenize(line, true, state);
    tokens.forEach(({ offset, type }) => add(start + Buffer.byteLength(line.slice(0, offset)), type));
    if (end) add(start + Buffer.byteLength(line), "");
    [state, start] = [endState, start + Buffer.byteLength(whole)];
  }
  return JSON.stringify(all);
}

function time(tokenizer, files) {
  const before = process.cpuUsage();
  for (const lines of files) {
    lines.reduce((state, line) => tokenizer.tokenize(line, true, state).endState, tokenizer.getInitialState());
  }
  return process.cpuUsage(before).user / 1e6;
}

if (command === "dump") {
  console.log(await dump(subject));
} else if (command === "tokenize") {
  const tokenizer = await load(subject);
  paths.forEach((path) => console.log(tokenize(tokenizer, read(path))));
} else {
  const [tokenizer, files] = [await load(subject), paths.map((path) => read(path).split(/\r\n?|\n/))];
  console.log(Math.min(...[0, 1, 2].map(() => time(tokenizer, files))));
}
