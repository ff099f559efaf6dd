// Hands a study's runs to Slurm: one job array, and a job for the report that waits for all of it.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { InputError, option } from "../errors.js";
import { replaceFile } from "./storage/files.js";
import { withLock } from "./storage/lock.js";

export interface Submission {
  /** Where the scripts and the jobs' logs go. */
  folder: string;
  /** `program` ends with the word `study`. It runs in the present working folder. */
  command: { program: string[]; args: string[] };
  tasks: number[];
  /** The user's own. */
  options: string[];
  /** The jobs will run on a software adapter, and need no GPU. */
  software?: boolean;
}

type Job = "task" | "report";

/** Slurm's ids. There is no array if no run is left. */
export interface Jobs {
  array?: string;
  report: string;
}

/** What a job asks for, unless an option of the user's, or a variable of sbatch's, says how much of it. */
const RESOURCES = {
  gpu: {
    request: "--gres=gpu:1",
    options: /^(--gres(=|$)|--gpus|--tres-per-task|-G)/,
    variables: /^SBATCH_(GRES$|GPUS)/,
  },
  cores: { request: "--cpus-per-task=4", options: /^(--cpus-per-|-c)/, variables: /^SBATCH_CPUS_PER_/ },
  memory: { request: "--mem=16G", options: /^--mem(=|$|-per-)/, variables: /^SBATCH_MEM_PER_/ },
};
/** Slurm may send it a minute early. */
const WARNING = "--signal=B:USR2@120";
/** Ends a task whose time limit is too short for it to get anywhere. */
const MOST_RESTARTS = 100;

export function submitStudy({ folder, command, tasks, options, software }: Submission): Promise<Jobs> {
  const { throttle, others } = splitThrottle(options);
  const { gpu, cores, memory } = RESOURCES;
  const requests = [...(software ? [] : [gpu]), cores, memory]
    .filter(({ options }) => !others.some((given) => options.test(given)))
    .filter(({ variables }) => !Object.keys(process.env).some((name) => variables.test(name)))
    .map(({ request }) => request);
  const submit = async (job: Job, needed: string[]): Promise<string> => {
    const script = resolve(folder, `${job}.sh`);
    await replaceFile(script, scriptOf(job, command));
    // Of two options sbatch takes the later, so the user's beat these defaults.
    const defaults = [
      `--job-name=lumengrad-${job}`,
      `--output=${logOf(job, folder)}`,
      "--open-mode=append",
      "--requeue",
      ...requests,
      ...(job === "task" ? [WARNING] : []),
    ];
    const printed = await slurm("sbatch", [...defaults, ...others, ...needed, "--parsable", script]).catch(
      (error: Error) => Promise.reject(withRequests(error, requests)),
    );
    const id = /^\d+(?=;|$)/m.exec(printed)?.[0];
    if (!id) throw new InputError(`sbatch gave no job id, so nothing is queued. Check ${option("sbatch")}.`);
    return id;
  };

  return withLock(folder, async () => {
    const idsFile = join(folder, "jobs.txt");
    if (existsSync(idsFile)) await refuseIfQueued((await readFile(idsFile, "utf8")).trim().split(/\s+/));
    const jobs: Partial<Jobs> = {};
    try {
      if (tasks.length > 0) jobs.array = await submit("task", [`--array=${tasks.join()}${throttle}`]);
      const after = jobs.array ? [`--dependency=afterok:${jobs.array}`, "--kill-on-invalid-dep=yes"] : [];
      jobs.report = await submit("report", after);
      return { ...jobs, report: jobs.report };
    } catch (cause) {
      if (!jobs.array) throw cause;
      throw new Error(
        `${(cause as Error).message}\nThe runs are queued as job ${jobs.array}, but the report is not. Repeat the command when they have ended.`,
        { cause },
      );
    } finally {
      await replaceFile(idsFile, `${Object.values(jobs).join("\n")}\n`);
    }
  });
}

function scriptOf(job: Job, { program, args }: Submission["command"]): string {
  const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
  const line = (...more: string[]): string =>
    [...program.map(quoted), ...more, ...args.map(quoted)].join(" ");
  const start = `#!/bin/sh\ncd ${quoted(process.cwd())} || exit 1\n`;
  if (job === "report") return `${start}exec ${line()}\n`;
  return `${start}${line("--task", '"$SLURM_ARRAY_TASK_ID"')} &
task=$!
trap 'kill -TERM $task; wait $task; exit' TERM
# Near the time limit: save, and queue again for the rest.
trap 'kill -USR2 $task; wait $task && exit
  [ "\${SLURM_RESTART_COUNT:-0}" -lt ${MOST_RESTARTS} ] && scontrol requeue "\${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
  exit 1' USR2
wait $task
`;
}

/** A cluster may refuse what the user never knew was asked for. */
function withRequests(error: Error, requests: string[]): Error {
  if (requests.length === 0 || !/gres|node config|memory|cpu/i.test(error.message)) return error;
  const ways = `${option("sbatch", "--partition=NAME")} or ${option("sbatch", "--mem=8G")}`;
  return new InputError(
    `${error.message}\nEach job asked for ${requests.join(" ")}. Pass what this cluster has, such as ${ways}, or ${option("adapter", "software")} for no GPU.`,
    { cause: error },
  );
}

/** Slurm expands % in a log's path, unless the path has a backslash. Then the tasks must share one log. */
function logOf(job: Job, folder: string): string {
  const path = resolve(folder, job);
  if (path.includes("\\")) return `${path.replaceAll("\\", "\\\\")}.log`;
  return `${path.replaceAll("%", "%%")}${job === "task" ? "-%a" : ""}.log`;
}

/** The tasks are ours to list, so a user's --array may only limit how many run at once. */
function splitThrottle(options: string[]): { throttle: string; others: string[] } {
  const isArray = (given: string): boolean => /^(--array|-a)/.test(given);
  const throttles = options.filter(isArray).map((given) => {
    const limit = /^(?:--array=|-a)(%\d+)$/.exec(given);
    if (limit) return limit[1];
    throw new InputError(
      `${option("sbatch", given)} is not needed, since the study lists its own tasks. To run 4 at a time, write ${option("sbatch", "--array=%4")}.`,
    );
  });
  return { throttle: throttles.at(-1) ?? "", others: options.filter((given) => !isArray(given)) };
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
        ? `${option("slurm")} needs Slurm's ${program}, which is not on the PATH. Run this on the cluster's login node, or leave it out.`
        : `Slurm refused: ${stderr?.trim()}`,
      { cause },
    );
  }
}
