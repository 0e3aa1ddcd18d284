// The people who said `/mood off`. Each is one empty file, named by a hash of who they are.

import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

export class OptOuts {
  #stateDir;
  #outages;

  /**
   * @param {() => string} stateDir OpenClaw's own folder.
   * @param {import("./outages.js").Outages} outages
   */
  constructor(stateDir, outages) {
    this.#stateDir = stateDir;
    this.#outages = outages;
  }

  /** While the folder cannot be read, everybody counts as opted out. */
  has(/** @type {string} */ who) {
    try {
      return statSync(this.#file(who), { throwIfNoEntry: false }) !== undefined;
    } catch (error) {
      this.#outages.failed(error);
      return true;
    }
  }

  async add(/** @type {string} */ who) {
    await mkdir(this.#folder(), { recursive: true, mode: 0o700 });
    await writeFile(this.#file(who), "", { mode: 0o600, flush: true });
  }

  async remove(/** @type {string} */ who) {
    await rm(this.#file(who), { force: true });
  }

  #folder() {
    return join(this.#stateDir(), "sentiment", "opted-out-v1");
  }

  #file(/** @type {string} */ who) {
    return join(this.#folder(), createHash("sha256").update(who).digest("hex"));
  }
}
