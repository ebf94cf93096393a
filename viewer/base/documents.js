// The JSON documents that lagmap puts into a page, as far as the page reads them. schema/ has the
// whole of a report and a comparison. In the manifest, times are nanoseconds since `origin`.

/** @typedef {{from: number, to: number}} Span */

/**
 * @typedef {object} Manifest
 * @property {string} title
 * @property {string} origin in decimal, since a number could not hold it
 * @property {number} end
 * @property {boolean} has_strays whether events were moved to the origin or the end
 * @property {number} upid of the analysed process; -1 if it is a thread of no known process
 * @property {number} main_utid its main thread, or -1
 * @property {Span} window
 * @property {Span | null} launch
 * @property {Loss[]} losses
 * @property {Report} report
 * @property {{generations: Generation[], violations: Violation[], causes: Cause[],
 *   first_stage: number}} blocks
 * @property {{answers: number, stands_in: boolean, episodes: string[], causes: string[],
 *   links: string[]}} why how many episodes `lagmap why` has, and its words for each enum
 * @property {string} choice how the process was guessed; empty if it was not
 * @property {number[]} runners_up the pids of others that could have been
 * @property {Record<string, string>} reasons of the launch, each as a detector's `_occurrences`
 * @property {[name: string, count: number, divisor: number, isDelta: boolean][]} columns
 */

/** @typedef {{text: string, from: number | null, to: number | null}} Loss */

/** @typedef {{name: string, meaning: string}} Cause of a miss; the first stands for none */

/**
 * @typedef {object} Violation those of one kind in one generation
 * @property {string} name
 * @property {string} meaning
 * @property {string} recorder the generation's name
 * @property {number} count
 * @property {number | null} sequence of the first
 */

/**
 * One recorder of real-time blocks.
 * @typedef {object} Generation
 * @property {number} upid
 * @property {string} name
 * @property {string} verdict
 * @property {number} count of its blocks
 * @property {number | null} budget
 * @property {number} period the time from one block to the next
 * @property {boolean} is_on_time false if the blocks are only spread evenly
 */

/**
 * @typedef {object} Report
 * @property {number} runs
 * @property {{name: string | null, pid: number | null}} process
 * @property {{id: string, text: string}[]} warnings
 * @property {{dur_ms: number, budget: Shares | null, startup: Startup | null}} window
 * @property {Finding[]} markers
 * @property {Detector[]} detectors
 */

/** @typedef {Record<string, number>} Shares milliseconds by name */
/** @typedef {{type: string | null, dur_ms: number, reasons: Shares}} Startup */

/**
 * @typedef {object} Detector
 * @property {string} name
 * @property {string} title
 * @property {'fired' | 'clean' | 'unavailable' | 'off'} status
 * @property {Finding[]} rows
 * @property {string} [missing]
 * @property {string | null} [how_to_record]
 * @property {string} [note]
 */

/**
 * @typedef {object} Finding
 * @property {string} location
 * @property {number} count
 * @property {number} total_ms
 * @property {number} max_ms
 * @property {number} [self_ms]
 * @property {string | null} detail
 * @property {string} runs
 * @property {boolean} [unfinished]
 * @property {Place[]} places
 * @property {string | null} [code]
 * @property {{slice?: number, from?: number, to?: number, utid?: number, all?: string,
 *   is_frame?: boolean} | null} worst
 *   null if this repeat lacks the row; empty if the detector does not tell
 */

/**
 * @typedef {object} Place
 * @property {string} role
 * @property {string | null} symbol
 * @property {string | null} file
 * @property {number | null} line
 * @property {boolean} exact
 */

/**
 * @typedef {object} Comparison
 * @property {boolean} comparable
 * @property {Side} before
 * @property {Side} after
 * @property {{text: string}[]} warnings
 * @property {{test: string | null, detector: string, before: string, after: string}[]} not_compared
 * @property {Record<string, number>} summary
 * @property {{ms: number, pct: number}} floor
 * @property {{result: string, reason: string | null}} gate
 * @property {Change[]} rows
 */

/**
 * Of one test's report. It may be a stored one, whose rows may hold anything.
 * @typedef {object} Measured
 * @property {string | null} test
 * @property {{name: string, runs: number, rows: Record<string, unknown>[]}[]} measures
 */

/** @typedef {{source: string, process: string | null, runs: number | null}} Side */

/**
 * @typedef {object} Change
 * @property {string | null} test
 * @property {string | null} thread
 * @property {boolean} in_ms
 * @property {{before: number, after: number, mean_delta_ms: number} | null} stalls
 * @property {string} detector
 * @property {string} location
 * @property {string | null} detail
 * @property {number} before
 * @property {number} after
 * @property {number} delta_ms
 * @property {number | null} ratio
 * @property {number | null} p
 * @property {{low_ms: number, high_ms: number} | null} shift
 * @property {string} change
 * @property {string} verdict
 * @property {boolean} gates
 * @property {string | null} note
 * @property {number | null} before_count
 * @property {number | null} after_count
 * @property {{text: string, delta_ms: number, before: number, after: number}[]} causes
 * @property {[before: number[], after: number[]]} repeats
 */
