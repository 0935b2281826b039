// The buttons that play, step and change the speed.

import { fill, h, icon, iconButton } from "../lib/dom.js";
import { instant } from "../lib/format.js";

const SPEEDS = [0.5, 1, 1.5, 2];

export function transport(player, { previous, next, duration }) {
  const { video } = player;
  const play = iconButton("play", "Play", () => player.toggle());
  play.classList.add("play");
  player.on("state", () => {
    play.ariaLabel = play.title = player.isPlaying ? "Pause" : "Play";
    fill(play, icon(player.isPlaying ? "pause" : "play"));
  });

  const now = h("b", instant(player.time));
  player.on("time", () => {
    if (now.textContent !== instant(player.time)) now.textContent = instant(player.time);
  });

  const speed = h("button.icon-button.speed", { title: "Speed" }, "1×");
  speed.onclick = () => {
    const rate = SPEEDS[(SPEEDS.indexOf(video.playbackRate) + 1) % SPEEDS.length];
    video.playbackRate = video.defaultPlaybackRate = rate;
    speed.textContent = `${rate}×`;
  };
  const mute = iconButton("sound", "Mute", () => {
    mute.ariaPressed = video.muted = !video.muted;
    fill(mute, icon(video.muted ? "muted" : "sound"));
  });

  return h(
    "div.transport",
    iconButton("previous", "Previous turn", previous),
    play,
    iconButton("next", "Next turn", next),
    h("span.clock", now, duration && ` / ${instant(duration)}`),
    speed,
    mute,
  );
}
