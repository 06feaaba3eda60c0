// Drives `jibe dap` with Microsoft's test client, and prints what it sees.
//
//   node debug_client.mjs PACKAGE JIBE steps|throw PROGRAMS
//   node debug_client.mjs PACKAGE JIBE write MODEL ELF REGISTER
//
// PACKAGE is the folder of @vscode/debugadapter-testsupport.

import { createRequire } from "node:module";
import path from "node:path";

const [folder, jibe, scenario, ...operands] = process.argv.slice(2);
const { DebugClient } = createRequire(import.meta.url)(path.resolve(folder));
const client = new DebugClient(jibe, "dap", "jibe");
client.defaultTimeout = 60_000;

/** Waits for the stop that `request` leads to, and gives the innermost frame. */
async function stopAfter(request) {
  const [{ body: stop }] = await Promise.all([client.waitForEvent("stopped"), request]);
  const [frame] = (await client.stackTraceRequest({ threadId: stop.threadId })).body.stackFrames;
  const detail = stop.text ? `: ${stop.text}` : "";
  console.log(`${stop.reason} in ${frame.name} at ${frame.source.name}:${frame.line}${detail}`);
  return frame;
}

/** Prints a variable, and gives the reference of its scope. */
async function read(frame, name) {
  for (const scope of (await client.scopesRequest({ frameId: frame.id })).body.scopes) {
    const { variablesReference } = scope;
    const { variables } = (await client.variablesRequest({ variablesReference })).body;
    const variable = variables.find((variable) => variable.name === name);
    if (variable) {
      console.log(`${scope.name}: ${name} = ${variable.value}`);
      return variablesReference;
    }
  }
  throw new Error(`no scope has ${name}`);
}

const thread = { threadId: 1 };

const scenarios = {
  async steps(programs) {
    const [program, sail] = ["ir", "sail"].map((it) => path.resolve(programs, `work_cpu.${it}`));
    const moved = { path: sail, line: 61 };
    await stopAfter(client.hitBreakpoint({ program }, { path: sail, line: 60 }, moved, moved));
    await read(await stopAfter(client.stepInRequest(thread)), "at");
    await stopAfter(client.stepOutRequest(thread));
    const breakpoints = [{ line: 51, condition: "PC == 2" }];
    await client.setBreakpointsRequest({ source: { path: sail }, breakpoints });
    const frame = await stopAfter(client.continueRequest(thread));
    for (const name of ["i", "PC", "next"]) await read(frame, name);
  },

  async throw(programs) {
    const configure = async () => {
      await client.waitForEvent("initialized");
      await client.setExceptionBreakpointsRequest({ filters: ["throw"] });
      await client.configurationDoneRequest();
    };
    const program = path.resolve(programs, "exn_nested.ir");
    await stopAfter(Promise.all([configure(), client.launch({ program })]));
  },

  async write(program, elf, name) {
    const launch = client.launch({ program, elf, stopOnEntry: true });
    const entry = await stopAfter(Promise.all([client.configurationSequence(), launch]));
    const variablesReference = await read(entry, name);
    const { dataId } = (await client.dataBreakpointInfoRequest({ variablesReference, name })).body;
    await client.setDataBreakpointsRequest({ breakpoints: [{ dataId }] });
    await read(await stopAfter(client.continueRequest(thread)), name);
  },
};

await client.start();
try {
  await scenarios[scenario](...operands);
} finally {
  await client.stop();
}
