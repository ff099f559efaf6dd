// Hands a study's runs to Slurm: one job array, and a job for the report that waits for all of it.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { InputError } from "../errors.js";
import { replaceFile } from "./files.js";
import { withLock } from "./lock.js";

export interface Submission {
  /** Where the scripts and the jobs' logs go. */
  folder: string;
  /** `program` ends with the word `study`. It runs in the present working folder. */
  command: { program: string[]; args: string[] };
  tasks: number[];
  /** The user's own. */
  options: string[];
}

/** Slurm's ids. There is no array if no run is left. */
export interface Jobs {
  array?: string;
  report: string;
}

export function submitStudy({ folder, command, tasks, options }: Submission): Promise<Jobs> {
  const { throttle, others } = splitThrottle(options);
  const idsFile = join(folder, "jobs.txt");
  const submit = async (
    name: string,
    extra: string,
    defaults: string[],
    needed: string[],
  ): Promise<string> => {
    const script = resolve(folder, `${name}.sh`);
    await replaceFile(script, scriptOf(command, extra));
    // Of two options, sbatch takes the later. A log's path is relative, since Slurm reads % and \ in it.
    const shared = [
      `--job-name=lumengrad-${name}`,
      `--chdir=${resolve(folder)}`,
      "--requeue",
      "--open-mode=append",
    ];
    const printed = await slurm("sbatch", [
      ...shared,
      ...defaults,
      ...others,
      ...needed,
      "--parsable",
      script,
    ]);
    const id = /^\d+(?=;|$)/m.exec(printed)?.[0];
    if (!id) throw new InputError("sbatch gave no job id, so nothing is queued. Check the --sbatch options.");
    return id;
  };

  return withLock(folder, async () => {
    if (existsSync(idsFile)) await refuseIfQueued((await readFile(idsFile, "utf8")).split(/\s+/));
    const array =
      tasks.length === 0
        ? undefined
        : await submit(
            "task",
            ' --task "$SLURM_ARRAY_TASK_ID"',
            ["--output=task-%a.log"],
            [`--array=${tasks.join()}${throttle}`],
          );
    // Noted at once, in case the second submission is refused.
    await replaceFile(idsFile, `${array ?? ""}\n`);
    const after = array ? [`--dependency=afterok:${array}`, "--kill-on-invalid-dep=yes"] : [];
    const report = await submit("report", "", ["--output=report.log"], after).catch((cause: Error) => {
      if (!array) throw cause;
      throw new Error(
        `The runs are queued as job ${array}, but not the report: ${cause.message}\nRepeat the command when they have finished.`,
        { cause },
      );
    });
    await replaceFile(idsFile, `${array ?? ""}\n${report}\n`);
    return { array, report };
  });
}

function scriptOf({ program, args }: Submission["command"], extra: string): string {
  const words = (list: string[]): string =>
    list.map((word) => ` '${word.replaceAll("'", "'\\''")}'`).join("");
  return `#!/bin/sh\ncd${words([process.cwd()])} || exit 1\nexec${words(program)}${extra}${words(args)}\n`;
}

/** The tasks are ours to list, so a user's --array may only limit how many run at once. */
function splitThrottle(options: string[]): { throttle: string; others: string[] } {
  const isArray = (option: string): boolean => /^(--array|-a)/.test(option);
  const throttles = options.filter(isArray).map((option) => {
    const limit = /^(?:--array=|-a)(%\d+)$/.exec(option);
    if (limit) return limit[1];
    throw new InputError(
      `--sbatch=${option} is not needed, since the study lists its own tasks. To run 4 at a time, write --sbatch=--array=%4.`,
    );
  });
  return { throttle: throttles.at(-1) ?? "", others: options.filter((option) => !isArray(option)) };
}

async function refuseIfQueued(ids: string[]): Promise<void> {
  const queue = (await slurm("squeue", ["--me", "--all", "--noheader", "--format=%F"])).split(/\s+/);
  const queued = ids.filter((id) => id !== "" && queue.includes(id)).join(" ");
  if (queued) {
    throw new InputError(
      `This study still has jobs in Slurm's queue. Let them end, or run: scancel ${queued}`,
    );
  }
}

async function slurm(program: "sbatch" | "squeue", args: string[]): Promise<string> {
  try {
    const { stdout, stderr } = await promisify(execFile)(program, args);
    process.stderr.write(stderr);
    return stdout;
  } catch (cause) {
    const { code, stderr } = cause as { code?: string | number; stderr?: string };
    throw new InputError(
      code === "ENOENT"
        ? `--slurm needs Slurm's ${program}, which is not on the PATH. Run this on the cluster's login node, or leave --slurm out.`
        : `Slurm refused: ${stderr?.trim()}`,
      { cause },
    );
  }
}
