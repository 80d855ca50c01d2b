import { change } from "../api/client";
import type { Evidence } from "../api/fragments";
import { graphql } from "../api/graphql";
import { useMayChange, useSession } from "../api/session";
import { RemoveEdge } from "../cases/operations";
import { setParams } from "../lib/address";
import { Action } from "../ui/forms";

const ConfirmEdge = graphql(`
  mutation ConfirmEdge($id: ID!) {
    confirmRelationship(id: $id) {
      id
    }
  }
`);

/** `remove` is given where the removal can be undone, which draws the edge in your own name. */
export function ManualEdgeActions(props: { edge: Evidence; remove?: () => Promise<unknown> }) {
  const { id, manual, tentative, retiredAt, author } = props.edge;
  const mine = useSession().data?.user?.name === author;
  if (!useMayChange("ANALYST") || !manual || retiredAt) return null;
  return (
    <>
      {tentative && <Action run={() => change(ConfirmEdge, { id })}>Confirm</Action>}
      <Action
        confirm={props.remove && mine ? undefined : `Remove this edge, which ${author} drew?`}
        run={async () => {
          await (props.remove?.() ?? change(RemoveEdge, { id }));
          setParams({ edge: null }, { replace: true });
        }}
      >
        Remove the edge
      </Action>
    </>
  );
}
