// Small pieces of display that several views have.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { distinct } from "../../../src/collections.js";
import { inPageTerms } from "../messages.js";

/** It scrolls into view, unless it comes `unasked`, as while the user types elsewhere. */
export function Notice({
  id,
  text,
  unasked,
}: {
  id?: string;
  text?: string;
  unasked?: boolean;
}): VNode | null {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!unasked) element.current?.scrollIntoView({ block: "nearest" });
  }, [text]);
  return text ? (
    <div id={id} ref={element} class="notice" role="alert">
      {text}
    </div>
  ) : null;
}

/** A workflow's sentences, with each option in them called by the name of its control. */
export function Notes(props: { id?: string; notes: string[]; caution?: boolean }): VNode | null {
  if (props.notes.length === 0) return null;
  return (
    <ul id={props.id} class={props.caution ? "notes caution" : "notes"}>
      {distinct(props.notes).map((note) => (
        <li>{inPageTerms(note)}</li>
      ))}
    </ul>
  );
}

interface TableProps {
  caption?: string;
  header: string[];
  /** The first cell of each is its heading. */
  rows: ComponentChildren[][];
}

export function Table({ caption, header, rows }: TableProps): VNode {
  return (
    <div class="scrolls">
      <table>
        {caption && <caption>{caption}</caption>}
        <thead>
          <tr>
            {header.map((heading) => (
              <th scope="col">{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([first, ...others]) => (
            <tr>
              <th scope="row">{first}</th>
              {others.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A part that is folded away. Its contents cost nothing until it is first opened. */
export function Fold(props: { id?: string; title: string; children: ComponentChildren }): VNode {
  const [wasOpened, setOpened] = useState(false);
  return (
    <details id={props.id} class="fold" onToggle={() => setOpened(true)}>
      <summary>{props.title}</summary>
      {wasOpened && <div class="stack">{props.children}</div>}
    </details>
  );
}
