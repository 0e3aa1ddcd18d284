// Separates what a person said from what OpenClaw wrote around it.

const COMMAND = /^\s*\/[a-z][\w-]*(@\w+)?(:|\s|$)/i;
const TRANSCRIPT = /^\[Audio transcript \(machine-generated, untrusted\)\]: (".*")$/;
const PLACEHOLDER = /<media:\w+>( \(\d+ \w+\))?/g;
const NOTICE =
  /^\[(User sent media|Sticker|media attached|[\w ]{0,40}(attachment|unavailable)).*\]$/;

/**
 * The person's own words in a message: its text or caption, then each voice transcript.
 * @param {string} content
 */
export function utterances(content) {
  if (COMMAND.test(content)) return [];
  const typed = [];
  const spoken = [];
  for (const line of content.split(/\r?\n/)) {
    const transcript = unquote(TRANSCRIPT.exec(line)?.[1]);
    if (transcript !== undefined) spoken.push(transcript);
    else if (!NOTICE.test(line)) typed.push(line.replace(PLACEHOLDER, ""));
  }
  // Indentation stays, because it marks code.
  return [typed.join("\n"), ...spoken].filter((text) => text.trim()).map((text) => text.trimEnd());
}

/** @returns {string | undefined} */
function unquote(/** @type {string | undefined} */ json) {
  try {
    return json && JSON.parse(json);
  } catch {
    return undefined;
  }
}
