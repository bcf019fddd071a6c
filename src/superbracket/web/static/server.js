// Talking to superbracket. Every failure becomes an Error whose message is meant for the user.

export const UNREACHABLE = "superbracket does not answer. If it was closed, start it again with “superbracket ui”.";

export async function ask(method, path, body) {
  const plain = body === undefined || body instanceof Blob;
  const response = await fetch(`api/${path}`, { method, body: plain ? body : JSON.stringify(body) }).catch(() => {
    throw new Error(body instanceof Blob ? `${body.name} could not be copied in.` : UNREACHABLE);
  });
  if (!response.ok) throw new Error(await response.text());
  return response.headers.get("content-type") === "application/json" ? response.json() : null;
}
