// A speaker's or person's face, or a sign for one who is only heard.

import { queryString } from "../lib/api.js";
import { h, icon } from "../lib/dom.js";

function avatar(personId, recordingId, isSeen, colour) {
  const sign = icon(personId === null ? "unknown" : isSeen ? "person" : "voice");
  const src = `/api/people/${personId}/thumbnail${queryString({ recording_id: recordingId })}`;
  const onerror = (event) => event.target.remove();
  const onload = (event) => event.target.classList.add("loaded");
  const picture = personId !== null && isSeen && h("img", { loading: "lazy", alt: "", onerror, onload, src });
  return h("span.avatar", { "--colour": colour }, sign, picture);
}

export function speakerAvatar(speaker) {
  return avatar(speaker.person_id, speaker.recording_id, speaker.screen_ms > 0, speaker.colour);
}

export function personAvatar(person) {
  return avatar(person.id, null, person.screen_ms > 0);
}
