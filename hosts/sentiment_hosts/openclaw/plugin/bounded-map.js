/**
 * A map that forgets its least recently written key when full, so that memory stays bounded.
 * @template Value
 * @extends {Map<string, Value>}
 */
export class BoundedMap extends Map {
  capacity = 10_000;

  /**
   * @override
   * @param {string} key
   * @param {Value} value
   */
  set(key, value) {
    this.delete(key);
    if (this.size >= this.capacity) this.delete(this.keys().next().value ?? "");
    return super.set(key, value);
  }
}
