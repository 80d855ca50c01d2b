import { change, useApi } from "../api/client";
import { graphql } from "../api/graphql";
import { useMayChange, useSession } from "../api/session";
import { download } from "../lib/files";
import { tableName } from "../lib/urn";
import { Badge } from "../ui/badges";
import { DialogButton } from "../ui/Dialog";
import { Action, Field, Form } from "../ui/forms";
import { Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Writing } from "../ui/Writing";

const Card = graphql(`
  query CardNotes($name: String!) {
    card(name: $name) {
      markdown
      notes {
        id
        column
        text
        author
        createdAt
      }
    }
  }
`);

const AddCardNote = graphql(`
  mutation AddCardNote($name: String!, $text: String!) {
    addCardNote(name: $name, text: $text) {
      id
    }
  }
`);

const RemoveCardNote = graphql(`
  mutation RemoveCardNote($id: ID!) {
    removeCardNote(id: $id)
  }
`);

export function CardNotes({ urn }: { urn: string }) {
  const query = useApi(Card, { name: urn });
  const [isAnalyst, isAdmin, me] = [
    useMayChange("ANALYST"),
    useMayChange("ADMIN"),
    useSession().data?.user,
  ];
  const markdown = query.data?.card?.markdown;
  const actions = (
    <>
      <button
        className="small"
        disabled={!markdown}
        onClick={() => download(`${tableName(urn)}.md`, markdown ?? "", "text/markdown")}
      >
        The card as Markdown
      </button>
      {isAnalyst && (
        <DialogButton title="Add a note" className="small">
          {(close) => (
            <Form
              submit="Add"
              run={(values) => change(AddCardNote, { name: urn, text: values("text") }).then(close)}
            >
              <Field label="Note" hint="Everyone who can sign in can read it, and search finds it.">
                <textarea name="text" rows={4} required />
              </Field>
            </Form>
          )}
        </DialogButton>
      )}
    </>
  );
  return (
    <Section title="Notes" actions={actions}>
      <Loaded query={query} what="the notes">
        {({ card }) => (
          <div className="stack padded">
            {!card?.notes.length && <p className="muted">Nobody has written one.</p>}
            {card?.notes.map((note) => (
              <Writing key={note.id} of={note} badge={note.column && <Badge>{note.column}</Badge>}>
                {(isAdmin || (isAnalyst && note.author === me?.name)) && (
                  <Action
                    className="small"
                    confirm="Remove this note?"
                    run={() => change(RemoveCardNote, { id: note.id })}
                  >
                    Remove
                  </Action>
                )}
              </Writing>
            ))}
          </div>
        )}
      </Loaded>
    </Section>
  );
}
