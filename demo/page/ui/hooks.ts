import { useEffect, useState } from "preact/hooks";
import { explain } from "../messages.js";

export type Attempt = <Inputs extends unknown[]>(
  work: (...inputs: Inputs) => unknown,
) => (...inputs: Inputs) => void;

/** The last failure in words, and a wrapper for the handlers whose failures those are. A new attempt clears it. */
export function useAttempt(): [error: string, attempt: Attempt] {
  const [error, setError] = useState("");
  const attempt: Attempt =
    (work) =>
    (...inputs) => {
      setError("");
      (async () => await work(...inputs))().catch((cause: unknown) => setError(explain(cause)));
    };
  return [error, attempt];
}

/** Loads a value again whenever `key` changes, and never gives one that was loaded for another key. */
export function useLoaded<Value>(key: string, load: () => Promise<Value>): { value?: Value; error?: string } {
  const [loaded, setLoaded] = useState<{ key?: string; value?: Value; error?: string }>({});
  useEffect(() => {
    let isWanted = true;
    load().then(
      (value) => isWanted && setLoaded({ key, value }),
      (cause: unknown) => isWanted && setLoaded({ key, error: explain(cause) }),
    );
    return () => void (isWanted = false);
  }, [key]);
  return loaded.key === key ? loaded : {};
}
