// A set of names that lasts across restarts: one empty file each, named by a hash.

import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

export class Marks {
  #folder;
  #outages;

  /**
   * @param {() => string} folder
   * @param {import("./outages.js").Outages} outages
   */
  constructor(folder, outages) {
    this.#folder = folder;
    this.#outages = outages;
  }

  /** A mark always forbids something, so while the folder cannot be read every name has one. */
  has(/** @type {string} */ name) {
    try {
      return statSync(this.#file(name), { throwIfNoEntry: false }) !== undefined;
    } catch (error) {
      this.#outages.failed(error);
      return true;
    }
  }

  async add(/** @type {string} */ name) {
    await mkdir(this.#folder(), { recursive: true, mode: 0o700 });
    await writeFile(this.#file(name), "", { mode: 0o600, flush: true });
  }

  async remove(/** @type {string} */ name) {
    await rm(this.#file(name), { force: true });
  }

  #file(/** @type {string} */ name) {
    return join(this.#folder(), createHash("sha256").update(name).digest("hex"));
  }
}
