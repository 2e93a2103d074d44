// The types come from the server's OpenAPI document: `make js` generates schema.ts.
import createFetchClient, { type ClientOptions } from "openapi-fetch";

import type { components, paths } from "./schema.js";

export type { components, paths };
export type Schemas = components["schemas"];
export type Recommendation = Schemas["Recommendation"];

type Query<Path extends keyof paths> = paths[Path] extends { get: { parameters: { query?: infer Given } } } ? Given : never;

export interface Options extends Pick<ClientOptions, "fetch"> {
  /** The server's address, such as `https://linkify.example`. */
  url: string;
  /** An API key. Leave it out in a browser, where every visitor could read it. */
  key?: string | undefined;
}

export interface CallOptions {
  /** Cancels the call. `AbortSignal.timeout(2000)` sets a timeout. */
  signal?: AbortSignal;
}

/** An answer with a status of 400 or more. The message is the server's own explanation. */
export class LinkifyError extends Error {
  override name = "LinkifyError";

  constructor(
    message: string,
    readonly status: number,
    /** The end of the problem's `type`, such as `not-found`. Undefined if a proxy answered. */
    readonly code: string | undefined,
    /** Seconds to wait before trying again, if the server said. */
    readonly retryAfter: number | undefined,
  ) {
    super(message);
  }
}

/** The data of a call made with `client.api`. A refusal is thrown as a `LinkifyError`. */
export async function unwrap<Data>(call: Promise<{ data?: Data; error?: unknown; response: Response }>): Promise<Data> {
  const { data, error, response } = await call;
  if (response.ok) return data as Data;
  const problem = Object(error) as { detail?: string; type?: string };
  throw new LinkifyError(
    problem.detail ?? `The server answered ${response.status}.`,
    response.status,
    problem.type?.split(":").pop(),
    Number(response.headers.get("Retry-After")) || undefined,
  );
}

export function createClient({ url, key, ...options }: Options) {
  const api = createFetchClient<paths>({
    ...options,
    baseUrl: url,
    credentials: "omit",
    headers: key ? { Authorization: `Bearer ${key}` } : {},
  });
  return {
    /** Every call of the API, by method and path. */
    api,
    /** What a student should see next: practice, an explanation, or prerequisites. */
    recommendations: (query: Query<"/api/v1/recommendations">, call?: CallOptions) =>
      unwrap(api.GET("/api/v1/recommendations", { params: { query }, ...call })),
    /** `recommendations` for each of many URLs. */
    recommendationsBatch: (body: Schemas["RecommendationBatch"], call?: CallOptions) =>
      unwrap(api.POST("/api/v1/recommendations/batch", { body, ...call })),
    /** A node's own links, best first. */
    related: (query: Query<"/api/v1/related">, call?: CallOptions) =>
      unwrap(api.GET("/api/v1/related", { params: { query }, ...call })),
    /** The first page of `related` for each of many URLs. */
    relatedBatch: (body: Schemas["RelatedBatch"], call?: CallOptions) =>
      unwrap(api.POST("/api/v1/related/batch", { body, ...call })),
    /** Other resources on the same concepts. */
    similar: (query: Query<"/api/v1/similar">, call?: CallOptions) =>
      unwrap(api.GET("/api/v1/similar", { params: { query }, ...call })),
  };
}

export type Client = ReturnType<typeof createClient>;
