#!/usr/bin/env node
import { guardOutput } from "./output.js";
import { runCommand } from "./program.js";
import { asUnixShellsDo } from "./windows-arguments.js";

guardOutput();
const typed = process.argv.slice(2);
process.exitCode = await runCommand(process.platform === "win32" ? asUnixShellsDo(typed) : typed);
