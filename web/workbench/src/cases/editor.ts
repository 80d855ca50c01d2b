import { ApiError, ask, refresh } from "../api/client";
import type { Evidence } from "../api/fragments";
import type { Direction, VariablesOf } from "../api/graphql";
import type { Point } from "../graph/model";
import { AddAsset, Arrange, DrawEdge, Held, RemoveAsset, RemoveEdge } from "./operations";

export type Drawing = Omit<VariablesOf<typeof DrawEdge>["input"], "caseId">;
export type Positions = ReadonlyMap<string, Point>;
export type Editor = ReturnType<typeof editorOf>;

interface Step {
  /** Completes "Undo …". */
  what: string;
  undo: () => Promise<unknown>;
}

/** The canvas's edits, each of which leaves a way back. `tell` hears what undo would take back. */
export function editorOf(caseId: string, tell: (undoable?: string) => void) {
  const steps: Step[] = [];
  let queue: Promise<unknown> = Promise.resolve();

  /** One at a time, so that each step holds its own changes, and undo means the latest edit. */
  async function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = queue.then(work);
    queue = done.catch(() => undefined);
    try {
      return await done;
    } finally {
      tell(steps.at(-1)?.what);
      await refresh();
    }
  }

  // An edge that undo draws again has a new id, which the steps before it must follow.
  const successors = new Map<string, string>();
  const currentId = (id: string): string => {
    const next = successors.get(id);
    return next ? currentId(next) : id;
  };
  const held = async () => {
    const found = (await ask(Held, { id: caseId })).case;
    return new Set(found?.graph.assets.map((asset) => asset.urn));
  };
  const removeAll = async (assets: { urn: string }[]) => {
    for (const { urn } of assets) await ask(RemoveAsset, { caseId, name: urn }).catch(unlessGone);
  };
  const put = (positions: Positions) =>
    ask(Arrange, { caseId, positions: [...positions].map(([urn, at]) => ({ urn, ...at })) });

  return {
    /** Gives how many assets are new to the case. */
    add: (name: string, withLineage: Direction | null, depth: number | null) =>
      inTurn(async () => {
        const before = await held();
        const { addToCase } = await ask(AddAsset, { caseId, name, withLineage, depth });
        const added = addToCase.graph.assets.filter(({ urn }) => !before.has(urn));
        if (added.length) steps.push({ what: "adding", undo: () => removeAll(added) });
        return added.length;
      }),

    remove: (names: string[]) =>
      inTurn(async () => {
        const removed: string[] = [];
        const undo = async () => {
          for (const name of removed) await ask(AddAsset, { caseId, name });
        };
        for (const name of names) {
          await ask(RemoveAsset, { caseId, name });
          if (removed.push(name) === 1) steps.push({ what: "removing", undo });
        }
      }),

    draw: (drawing: Drawing) =>
      inTurn(async () => {
        const before = await held();
        const edge = (await ask(DrawEdge, { input: { ...drawing, caseId } })).drawRelationship;
        const undo = async () => {
          await ask(RemoveEdge, { id: currentId(edge.id) }).catch(unlessGone);
          await removeAll([edge.from, edge.to].filter(({ urn }) => !before.has(urn)));
        };
        steps.push({ what: "drawing", undo });
      }),

    erase: ({ id, from, to, kind, note, tentative, class: of }: Evidence) =>
      inTurn(async () => {
        await ask(RemoveEdge, { id });
        const input = { caseId, from: from.urn, to: to.urn, class: of, kind, note, tentative };
        const undo = async () =>
          successors.set(id, (await ask(DrawEdge, { input })).drawRelationship.id);
        steps.push({ what: "removing the edge", undo });
      }),

    /**
     * Writes only what differs from `shown` or `stored`, so that a card stays where a colleague
     * has put it meanwhile.
     */
    arrange: (after: Positions, shown: Positions, stored: Positions) =>
      inTurn(async () => {
        const back = differing(shown, after);
        const changed = new Map([...differing(after, shown), ...differing(after, stored)]);
        if (changed.size) await put(changed);
        if (back.size) steps.push({ what: "moving", undo: () => put(back) });
      }),

    undo: () =>
      inTurn(async () => {
        const last = steps.pop();
        try {
          await last?.undo();
        } catch (error) {
          // One that is refused, as after a colleague's change, must not block those before it.
          if (last && hasCode(error, "UNAVAILABLE", "TIMEOUT", "RATE_LIMITED")) steps.push(last);
          throw error;
        }
      }),
  };
}

function differing(these: Positions, from: Positions): Positions {
  return new Map(
    [...these].filter(([urn, { x, y }]) => from.get(urn)?.x !== x || from.get(urn)?.y !== y),
  );
}

function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof ApiError && codes.includes(error.code);
}

function unlessGone(error: unknown): void {
  if (!hasCode(error, "NOT_FOUND")) throw error;
}
