// tests/web/test_js_client.py runs this against a server that has the sample course. `make js` checks its types.
import assert from "node:assert/strict";
import { test } from "node:test";

import { createClient, LinkifyError, unwrap } from "linkify-client";

const { LINKIFY_URL: server = "", LINKIFY_API_KEY: key, EXERCISE: url = "" } = process.env;
const [visitor, admin] = [createClient({ url: `${server}/` }), createClient({ url: server, key })];

test("a batch gives the same recommendations as single calls", async () => {
  const { items } = await visitor.recommendations({ url, want: "practice", limit: 3 });
  assert.equal(items.length, 3);
  assert.ok(items.every(({ node, reason }) => node.title.length && reason.length));
  const { results } = await visitor.recommendationsBatch({ urls: [url, "https://example.org/absent"], limit: 3 });
  assert.deepEqual(results.map((result) => [result.found, result.items]), [[true, items], [false, []]]);
});

test("searches take lists and cursors", async () => {
  const { items } = await visitor.related({ url, kind: ["concept", "video"] });
  const { results } = await visitor.relatedBatch({ urls: [url], kind: ["concept", "video"] });
  assert.ok(items.length);
  assert.deepEqual(results[0].items, items);
  const first = await visitor.similar({ url, limit: 1 });
  const second = await visitor.similar({ url, limit: 1, after: first.next });
  assert.deepEqual([...first.items, ...second.items], (await visitor.similar({ url, limit: 2 })).items);
});

test("a key opens the whole API, and a URL arrives as it was written", async () => {
  const body = { url: "https://example.org/a?b=c+d&e=%C3%A9#f", title: "Added" };
  const added = await unwrap(admin.api.POST("/api/v1/resources", { body }));
  assert.equal(added.title, "Added");
  assert.deepEqual((await visitor.related({ url: body.url })).items, []);
  await assert.rejects(unwrap(visitor.api.POST("/api/v1/resources", { body })), { status: 401 });
});

test("what the types refuse, the server refuses with the cause", async () => {
  // @ts-expect-error: no such want
  await assert.rejects(visitor.recommendations({ url, want: "homework" }), { status: 422, code: "invalid", message: /want/ });
  // @ts-expect-error: no such parameter
  await assert.rejects(visitor.related({ url, limt: 3 }), { status: 422, message: /limt/ });
  // @ts-expect-error: a batch needs its URLs
  await assert.rejects(visitor.recommendationsBatch({}), LinkifyError);
  // @ts-expect-error: no such field
  assert.equal((await visitor.recommendations({ url })).items[0].title, undefined);
});

test("a proxy's error page is an error too, and a call can be cancelled", async () => {
  const fetch = async () => new Response("<h1>Busy</h1>", { status: 503, headers: { "Retry-After": "2" } });
  const expected = { name: "LinkifyError", message: "The server answered 503.", code: undefined, retryAfter: 2 };
  await assert.rejects(createClient({ url: server, fetch }).similar({ url }), expected);
  await assert.rejects(visitor.similar({ url }, { signal: AbortSignal.abort() }), { name: "AbortError" });
});
