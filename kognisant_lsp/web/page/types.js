// What the server's /inspector routes answer. Times within a turn are milliseconds from its start.

/**
 * @typedef {object} Summary
 * @property {string} key
 * @property {string} session_id
 * @property {string} title
 * @property {string} status
 * @property {string | null} model
 * @property {number} started Seconds since the epoch.
 * @property {number} duration_ms
 * @property {number} steps
 * @property {boolean} is_background
 * @property {number | null} valence
 * @property {number | null} reliability
 * @property {Record<string, number>} shares
 */

/** @typedef {{ project: string, turns: Summary[] }} Turns */
/** @typedef {{ kind: string, start: number, end: number, line: string }} Segment */

/**
 * @typedef {object} Row
 * @property {string} kind
 * @property {string} label
 * @property {number} start
 * @property {number} end
 * @property {Segment[]} segments
 * @property {string} state
 * @property {string} detail
 * @property {number | null} step
 * @property {string} caption
 * @property {string[]} flags
 */

/**
 * @typedef {object} TurnDetail
 * @property {string | null} error
 * @property {string | null} classification
 * @property {number | null} input_tokens
 * @property {number | null} output_tokens
 * @property {number} cached_tokens
 * @property {string | null} cost At list prices.
 * @property {boolean} is_estimate
 * @property {{ text: string, state: string }[]} todos
 * @property {Row[]} phases
 * @property {{ worker_id: string | null, head: Row | null, rows: Row[] }[]} lanes
 * @property {{ ms: number, level: string, text: string }[]} notices
 */

/** @typedef {Summary & TurnDetail} Turn */
/** @typedef {{ role: string, content: string, calls: { name: string, arguments: object }[] }} Said */
/** @typedef {Said & { tokens: number, answers: string | null }} Message */
/** @typedef {{ state: string, against: string, shared: number, same: string, was: string, now: string }} Prefix */

/**
 * @typedef {object} Removal
 * @property {string} fate
 * @property {string} role
 * @property {string} about
 * @property {number} tokens_before
 * @property {number} tokens_after
 * @property {string} excerpt
 */

/**
 * @typedef {object} Step
 * @property {number} number
 * @property {string | null} model
 * @property {string | null} worker_id
 * @property {boolean} is_running
 * @property {Segment[]} segments
 * @property {Prefix} prefix
 * @property {boolean} curated
 * @property {Removal[]} removed
 * @property {Message[]} messages
 * @property {{ name: string, description: string, parameters: object }[]} tools
 * @property {number} tool_tokens
 * @property {string | null} tool_protocol
 * @property {object | null} answer_schema
 * @property {number | null} window
 * @property {number} max_tokens
 * @property {number | null} temperature
 * @property {Said | null} reply
 * @property {string} reasoning
 * @property {boolean} cut_off
 * @property {string | null} error
 * @property {number | null} input_tokens
 * @property {number | null} output_tokens
 * @property {number} cached_tokens
 * @property {boolean} is_estimate
 */

/** @typedef {{ name: string, successes: number, failures: number, reliability: number }} Tally */
/** @typedef {{ avg_response_time: number, hunks_accepted: number, hunks_rejected: number, is_resting: boolean }} Use */
/** @typedef {{ valence: number, models: (Tally & Use)[], tools: Tally[] }} SelfModel */

/**
 * @typedef {object} Health
 * @property {string} name
 * @property {number} runs
 * @property {number} failures
 * @property {number} consecutive_failures
 * @property {boolean} quarantined
 * @property {boolean} running
 * @property {string | null} last_error
 * @property {string | null} last_run
 * @property {number | null} last_seconds
 */

/**
 * @typedef {object} Reflex
 * @property {string} pipeline_name
 * @property {string} trigger_type
 * @property {string} trigger_value
 * @property {number | null} interval_seconds
 * @property {number} fire_count
 * @property {string | null} last_fired
 */

/** @typedef {{ name: string, file: string, line: number, error: string | null }} Pipeline */

/**
 * @typedef {object} Automation
 * @property {string | null} why_idle
 * @property {Record<string, number | string | boolean | null>} metrics
 * @property {Pipeline[]} pipelines
 * @property {Health[]} health
 * @property {Reflex[]} reflexes
 * @property {{ event: string, data: unknown, source: string, time: string }[]} events
 * @property {{ kind: string, subject: string, reason: string, time: string }[]} decisions
 */

/** @typedef {{ entries: { time: string, text: string, detail: string }[] }} Log */

export {};
