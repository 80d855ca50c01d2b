"use strict";

const TOKEN_KEY = "headwater-token";
const HINT = "Paste a token from: headwater token create --role analyst";
const FIRST_QUERY = `# After \`headwater demo\`, this traces a leaked column.
{
  trace(name: "partner_feed.csv.member_ref") {
    origins { urn }
    relationships {
      from { qualifiedName }
      to { qualifiedName }
      expression
      method
    }
    gaps { reason detail }
  }
}
`;

const field = document.getElementById("token");
const statusLine = document.getElementById("status");
const root = ReactDOM.createRoot(document.getElementById("graphiql"));

function fetcherFor(token) {
  return async (operation, options) => {
    const headers = new Headers(options?.headers);
    headers.set("Content-Type", "application/json");
    if (!headers.has("Authorization") && token) {
      headers.set("Authorization", `Bearer ${token}`);
    }
    const body = JSON.stringify(operation);
    const response = await fetch(location.pathname, { method: "POST", headers, body });
    return response.json();
  };
}

async function whoIsSignedIn(fetcher) {
  try {
    const { data, errors } = await fetcher({ query: "{ me { name role } }" });
    return errors ? errors[0].message : `Signed in as ${data.me.name} (${data.me.role})`;
  } catch (error) {
    return `The token could not be checked: ${error.message}`;
  }
}

async function useToken() {
  const token = field.value.trim();
  // Kept for this tab alone, so that it does not outlive the visit.
  sessionStorage.setItem(TOKEN_KEY, token);
  const fetcher = fetcherFor(token);
  // A new fetcher makes GraphiQL read the schema again. Without a token it is not to try.
  const schema = token ? undefined : null;
  root.render(React.createElement(GraphiQL, { fetcher, schema, defaultQuery: FIRST_QUERY }));
  statusLine.textContent = token ? await whoIsSignedIn(fetcher) : HINT;
}

document.getElementById("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  useToken();
});
field.value = sessionStorage.getItem(TOKEN_KEY) ?? "";
useToken();
