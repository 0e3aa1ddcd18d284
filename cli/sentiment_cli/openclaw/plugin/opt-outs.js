// The people who said `/mood off`: one empty file each, so that it lasts across restarts.

/** @import { Person } from "./types.js" */
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

export class OptOuts {
  #stateDir;
  #outages;

  /**
   * @param {() => string} stateDir
   * @param {import("./outages.js").Outages} outages
   */
  constructor(stateDir, outages) {
    this.#stateDir = stateDir;
    this.#outages = outages;
  }

  /** When the folder cannot be read, anybody may have opted out. */
  has(/** @type {Person} */ person) {
    try {
      return statSync(this.#file(person), { throwIfNoEntry: false }) !== undefined;
    } catch (error) {
      this.#outages.failed(error);
      return true;
    }
  }

  async add(/** @type {Person} */ person) {
    const file = this.#file(person);
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(file, "", { mode: 0o600, flush: true });
  }

  async remove(/** @type {Person} */ person) {
    await rm(this.#file(person), { force: true });
  }

  #file(/** @type {Person} */ { who }) {
    const name = createHash("sha256").update(who).digest("hex");
    return join(this.#stateDir(), "sentiment", "opted-out-v1", name);
  }
}
