// Calling the JSON API. A failure is thrown as an Error with the server's `code` and message.

import { sentence } from "./format.js";

export async function request(path, options) {
  const response = await fetch(`/api${path}`, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ error: `the server failed (${response.status})` }));
  throw Object.assign(new Error(sentence(problem.error)), { code: problem.code });
}

export async function get(path, parameters = {}) {
  return (await request(path + queryString(parameters))).json();
}

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(path, { method: "POST", headers, body: JSON.stringify(body) });
  return response.status === 204 ? null : response.json();
}

export function queryString(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** Keep a page's state in its address, so that it can be bookmarked and survives a reload. */
export function remember(parameters) {
  history.replaceState(history.state, "", location.pathname + queryString(parameters));
}

export function recall(name) {
  return new URLSearchParams(location.search).get(name) ?? "";
}
