import { useApi } from "../api/client";
import { graphql } from "../api/graphql";
import { ResultFields, SearchResult } from "../find/SearchResult";
import { DialogButton } from "../ui/Dialog";
import { Time } from "../ui/Time";

const CaseSearches = graphql(
  `
    query CaseSearches($id: ID!) {
      case(id: $id) {
        searches {
          id
          author
          createdAt
          ...ResultFields
        }
      }
    }
  `,
  [ResultFields],
);

export function Searches({ caseId }: { caseId: string }) {
  const searches = useApi(CaseSearches, { id: caseId }).data?.case?.searches ?? [];
  if (!searches.length) return null;
  return (
    <div className="stack padded">
      <h3>Searches for values</h3>
      {searches.map((search) => (
        <div key={search.id} className="lines">
          <small className="muted">
            {search.author}, <Time at={search.createdAt} />
          </small>
          <span>
            {search.summary}{" "}
            <DialogButton title="Search for values" button="Show the result" className="link">
              {() => (
                <div className="stack search-result">
                  <SearchResult result={search} />
                </div>
              )}
            </DialogButton>
          </span>
        </div>
      ))}
    </div>
  );
}
