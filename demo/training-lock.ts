// A tab holds this lock while it trains a run, so that every tab can tell a running job from a stopped one.

function lockOf(id: string): string {
  return `lumengrad training ${id}`;
}

export async function whileTraining<T>(id: string, work: () => Promise<T>): Promise<T> {
  return await navigator.locks.request(lockOf(id), work);
}

export async function isTraining(id: string): Promise<boolean> {
  const { held = [] } = await navigator.locks.query();
  return held.some(({ name, mode }) => name === lockOf(id) && mode === "exclusive");
}

/** The browser frees the lock even if the tab that trains is closed or crashes. */
export async function trainingEnded(id: string): Promise<void> {
  await navigator.locks.request(lockOf(id), { mode: "shared" }, () => {});
}
