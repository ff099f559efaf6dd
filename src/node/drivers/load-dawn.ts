// Dawn is loaded only when an adapter is wanted, so that the rest works on systems too old for it.
import { release } from "node:os";

export interface System {
  platform: NodeJS.Platform;
  arch: string;
  /** The kernel's version. */
  release: string;
}

/** That of macOS 15. */
const OLDEST_DARWIN = 24;

/** Linux's C or C++ library is too old, which a Node with libraries of its own mends. */
export class OldLibrariesError extends Error {}

export function loadDawn(): Promise<typeof import("webgpu")> {
  return import("webgpu").catch((cause: NodeJS.ErrnoException) => {
    throw loadFailure(cause, { platform: process.platform, arch: process.arch, release: release() });
  });
}

export function loadFailure(cause: NodeJS.ErrnoException, { platform, arch, release }: System): Error {
  const [said] = cause.message.split("\n");
  const worded = (why: string, Kind: new (message: string, options: ErrorOptions) => Error = Error): Error =>
    new Kind(`WebGPU (Dawn) cannot be loaded: ${why} \`lumengrad demo\` works in a browser without it.`, {
      cause,
    });

  const [, library] = /version [`'](GLIBCXX|CXXABI|GLIBC)_[\d.]+' not found/.exec(said) ?? [];
  if (library) {
    const needed = library === "GLIBC" ? "glibc 2.34" : "the libstdc++ of GCC 12 (GLIBCXX_3.4.30)";
    return worded(
      `it needs ${needed}, and this system's is older, as on RHEL 8 and 9. Run \`lumengrad doctor --setup\`, which uses conda to get a Node with newer libraries, and needs no root.`,
      OldLibrariesError,
    );
  }
  if (cause.code?.endsWith("MODULE_NOT_FOUND")) {
    return worded(
      ["linux", "darwin", "win32"].includes(platform) && ["x64", "arm64"].includes(arch)
        ? "its files are missing. Install lumengrad again, and see that no virus scanner removes dawn.node."
        : `it has no build for ${platform} on ${arch}. Use a 64-bit Node on Linux, macOS or Windows.`,
    );
  }
  if (platform === "darwin" && parseInt(release) < OLDEST_DARWIN) {
    return worded("it needs macOS 15 or newer. Update macOS.");
  }
  // Windows does not name the library that is missing, and speaks the user's language.
  if (platform === "win32") {
    return worded(
      `Windows says "${said.trim()}" The usual cause is a missing or old Visual C++ runtime. Install it from https://aka.ms/vs/17/release/vc_redist.${arch}.exe and try again.`,
    );
  }
  return worded(`${said}. On Linux it needs glibc, which Alpine lacks.`);
}
