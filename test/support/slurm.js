// A real Slurm cluster of one node, on loopback, with all of its files in a temporary folder.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { hostname, tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const slurm = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();

/** The limit only keeps a broken test from hanging. */
export async function until(what, holds, everyMs = 200) {
  const limit = Date.now() + 300_000;
  while (!holds()) {
    if (Date.now() > limit) throw new Error(`Gave up waiting until ${what}.`);
    await sleep(everyMs);
  }
}

export const untilQueueIsEmpty = () =>
  until("the queue is empty", () => slurm("squeue", "--noheader") === "");

async function freePorts(address, count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, address));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Starts the daemons, and points this process and its children at them. */
export async function startCluster() {
  // Slurm listens either everywhere or on the address of the machine's name.
  const { address } = await lookup(hostname(), 4);
  if (!address.startsWith("127."))
    throw new Error(
      `${hostname()} is ${address}. To keep Slurm on loopback, make it 127.0.1.1 in /etc/hosts.`,
    );
  const ports = await freePorts(address, 2);
  const [host] = hostname().split(".");
  const { username } = userInfo();

  const folder = mkdtempSync(join(tmpdir(), "lumengrad-slurm-"));
  const at = (name) => join(folder, name);
  // munged insists that everyone can reach its socket, and no one else its key.
  chmodSync(folder, 0o755);
  writeFileSync(at("munge.key"), randomBytes(128), { mode: 0o600 });
  for (const name of ["state", "spool"]) mkdirSync(at(name));
  writeFileSync(
    at("slurm.conf"),
    `ClusterName=test
SlurmctldHost=${host}(${address})
SlurmctldPort=${ports[0]}
SlurmdPort=${ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=${username}
SlurmdUser=${username}
AuthType=auth/munge
# A requeued job waits until its credential expires.
AuthInfo=socket=${at("munge.socket")},cred_expire=5
StateSaveLocation=${at("state")}
SlurmdSpoolDir=${at("spool")}
SlurmctldPidFile=${at("slurmctld.pid")}
SlurmdPidFile=${at("slurmd.pid")}
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
GresTypes=gpu
SlurmdParameters=config_overrides
NodeName=${host} NodeAddr=${address} CPUs=4 RealMemory=16384 Gres=gpu:1
PartitionName=plain Nodes=ALL Default=YES
PartitionName=chosen Nodes=ALL
`,
  );
  // A GPU that jobs can be given, and that no driver will find.
  writeFileSync(at("gres.conf"), "Name=gpu File=/dev/null\n");
  process.env.SLURM_CONF = at("slurm.conf");

  const daemons = [];
  const start = (program, ...args) => {
    const daemon = { program, child: spawn(`/usr/sbin/${program}`, args), output: "" };
    for (const stream of ["stdout", "stderr"])
      daemon.child[stream].on("data", (text) => (daemon.output += text));
    daemon.child.on("error", () => (daemon.output = "It is not installed. .ci/run installs it."));
    daemon.closed = new Promise((resolve) => daemon.child.on("close", resolve));
    daemons.unshift(daemon);
  };
  const untilUp = (what, holds) =>
    until(what, () => {
      const dead = daemons.find(({ child }) => child.exitCode !== null);
      if (dead) throw new Error(`${dead.program} stopped: ${dead.output}`);
      return holds();
    });
  const killAll = () => daemons.forEach(({ child }) => child.kill());
  const stopDaemons = async () => {
    for (const { child, closed } of daemons) {
      child.kill();
      await closed;
    }
    process.off("exit", killAll);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", killAll);

  try {
    const files = ["key", "log", "pid", "seed"].map((kind) => `--${kind}-file=${at(`munge.${kind}`)}`);
    start("munged", "--foreground", `--socket=${at("munge.socket")}`, ...files);
    await untilUp("munged listens", () => existsSync(at("munge.socket")));
    start("slurmctld", "-D");
    start("slurmd", "-D");
    const states = () => spawnSync("sinfo", ["--noheader", "--format=%t"], { encoding: "utf8" }).stdout;
    await untilUp("the node is idle", () => states()?.trim() === "idle");
  } catch (error) {
    await stopDaemons();
    throw error;
  }
  return {
    ports,
    async stop() {
      try {
        slurm("scancel", `--user=${username}`);
        await untilQueueIsEmpty();
      } finally {
        await stopDaemons();
      }
    },
  };
}
