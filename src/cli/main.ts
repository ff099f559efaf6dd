#!/usr/bin/env node
import { fitAddressSpace } from "../node/drivers/address-space.js";
import { guardOutput } from "./output.js";
import { asUnixShellsDo } from "./windows-arguments.js";

await fitAddressSpace();
guardOutput();
// Loading the program already takes much of a limited address space, so it comes after.
const { runCommand } = await import("./program.js");
const typed = process.argv.slice(2);
process.exitCode = await runCommand(process.platform === "win32" ? asUnixShellsDo(typed) : typed);
