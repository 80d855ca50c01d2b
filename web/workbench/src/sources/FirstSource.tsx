import { Link } from "wouter";

import { useMayChange } from "../api/session";
import { Section } from "../ui/Page";

export function FirstSource() {
  return (
    <Section title="Nothing has been scanned yet">
      <div className="stack padded">
        <p>
          Headwater knows only what it has scanned: a database, a dbt project, SQL scripts, or a
          folder of exports.
        </p>
        {useMayChange("ADMIN") ? (
          <p>
            <Link className="button primary" href="/sources?add=yes">
              Add a source
            </Link>
          </p>
        ) : (
          <p>Only an admin can add a source, since a source can name any host or path.</p>
        )}
        <p className="muted">Or from a terminal:</p>
        <pre className="sql">
          headwater scan postgresql://user@host/shop{"\n"}headwater scan exports/{"\n"}headwater
          demo
        </pre>
      </div>
    </Section>
  );
}
