// Readies a fresh clone: dependencies, the build, and a driver where there is no GPU.
import { installDependencies } from "./dependencies.js";

try {
  installDependencies(new URL("..", import.meta.url), console.error);
  await import("./build.js");
  const { setUpDriver } = await import("../dist/node/drivers/setup.js");
  await setUpDriver(console.error);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
