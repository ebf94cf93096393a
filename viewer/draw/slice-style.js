// How slices look: coloured by name, frames by jank, and pale where a search does not match.
import { blend, hueOf } from './palette.js';
/** @import { Trace } from '../trace/trace.js' */
/** @import { Palette } from './palette.js' */
/** @import { LaneStyle } from './surface.js' */

/** @type {Map<string | undefined, string>} by tag */
const JANK_COLORS = new Map([
  ['No Jank', 'frame-on-time'],
  ['Self Jank', 'frame-late'],
  ['Dropped Frame', 'frame-late'],
]);

export class SliceStyle {
  /** @type {Uint8Array | undefined} by slice: whether the search matches it */
  matches;

  /** @param {Trace} trace */
  constructor({ slices, columns }) {
    this.slices = slices;
    /** By text plus one; -1 until it is met. */
    const hues = new Int8Array(columns.texts.length + 1).fill(-1);
    /** By slice. This is a quarter the size of the names, so more of it stays in the cache. */
    this.hues = new Uint8Array(slices.count);
    for (let id = 0; id < slices.count; id++) {
      const text = slices.name[id] + 1;
      if (hues[text] < 0) hues[text] = hueOf(slices.nameOf(id));
      this.hues[id] = hues[text];
    }
  }

  /** @param {number} id */
  label(id) {
    const { slices } = this;
    const jank = slices.jank.get(id);
    const name = jank && jank.tag !== 'No Jank' ? `! ${jank.type}` : slices.nameOf(id);
    return slices.isUnfinished[id] ? `${name} (did not finish)` : name;
  }

  /**
   * @param {Palette} palette
   * @param {string} trackType
   * @returns {LaneStyle}
   */
  of(palette, trackType) {
    const { slices, hues, matches } = this;
    /** @param {number} id */
    let color = (id) => palette.hues[hues[id]];
    if (trackType === 'android_expected_frame_timeline') {
      color = () => palette.pixel('frame-expected');
    } else if (trackType === 'android_actual_frame_timeline') {
      color = (id) => palette.pixel(JANK_COLORS.get(slices.jank.get(id)?.tag) ?? 'frame-other');
    }
    const [ground, match] = [palette.pixel('ground'), palette.pixel('match')];
    /** @param {number} id */
    const searched = (id) => (matches?.[id] ? match : blend(color(id), ground, 0.3));
    return {
      color: matches ? searched : color,
      label: (id) => this.label(id),
      isInstant: (id) => slices.ts[id] === slices.end[id],
      isUnfinished: (id) => slices.isUnfinished[id] === 1,
    };
  }
}
