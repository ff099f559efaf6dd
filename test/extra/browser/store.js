// The page's IndexedDB store as JSON, in which a Blob, a Map and a Float32Array are each an object with one key.

export function dumpStore(page) {
  return page.evaluate(async () => {
    const answerOf = (request) =>
      new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const store = (await answerOf(indexedDB.open("lumengrad"))).transaction("run").objectStore("run");
    const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(answerOf));
    const entries = {};
    for (const [at, value] of values.entries())
      entries[keys[at]] = value instanceof Blob ? { Blob: [...(await value.bytes())] } : value;
    return JSON.stringify(entries, (_, value) =>
      value instanceof Map || value instanceof Float32Array
        ? { [value.constructor.name]: [...value] }
        : value,
    );
  });
}

/** The page must have opened its store already. */
export function fillStore(page, json) {
  return page.evaluate(async (text) => {
    const entries = JSON.parse(text, (_, value) => {
      if (value?.Blob) return new Blob([new Uint8Array(value.Blob)]);
      return value?.Map
        ? new Map(value.Map)
        : value?.Float32Array
          ? new Float32Array(value.Float32Array)
          : value;
    });
    const opening = indexedDB.open("lumengrad");
    await new Promise((resolve) => (opening.onsuccess = resolve));
    const store = opening.result.transaction("run", "readwrite").objectStore("run");
    for (const [key, value] of Object.entries(entries)) store.put(value, key);
    await new Promise((resolve) => (store.transaction.oncomplete = resolve));
  }, json);
}
