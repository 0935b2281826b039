// Numbers, times and names as text.

export const FRAME_MS = 40;

const twoDigits = (number) => String(number).padStart(2, "0");
const numbers = new Intl.NumberFormat("en");

export const grouped = (number) => numbers.format(number);
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;

/** M:SS, with hours in front from the first. */
export function clock(ms, { tenths = false } = {}) {
  const allTenths = Math.round(ms / 100);
  const seconds = Math.floor(allTenths / 10);
  const minutes = Math.floor(seconds / 60);
  const front = minutes >= 60 ? `${Math.floor(minutes / 60)}:${twoDigits(minutes % 60)}` : minutes;
  return `${front}:${twoDigits(seconds % 60)}${tenths ? `.${allTenths % 10}` : ""}`;
}

export const instant = (ms) => clock(ms, { tenths: true });

/** A length of time, to about two figures. */
export function length(ms) {
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${grouped(Math.floor(minutes / 60))} h ${minutes % 60} min`;
}

/** A message as a sentence. One that starts with a file's name keeps its case. */
export function sentence(text) {
  return text.replace(/^[a-z](?=[a-z]*:? )/, (letter) => letter.toUpperCase()).replace(/[^.?!]$/, "$&.");
}

export const personLabel = (person) => person.name ?? person.first?.speaker ?? `Person ${person.id}`;

export function whereSeen(person) {
  return person.recordings === 1 ? person.first.recording : counted(person.recordings, "recording");
}
