---@meta
-- The server's messages, as far as the plugin reads them. JSON null arrives as nil.

---@alias kognisant.Decision 'once'|'always'|'deny'|'accept'
---@alias kognisant.Level 'info'|'warning'|'error'
---@alias kognisant.Change 'edit'|'create'|'delete'|'move'

---@class kognisant.Hunk
---@field id string
---@field change kognisant.Change
---@field startLine integer From 0, in the file as it is now.
---@field endLine integer The line after the last one replaced.
---@field oldLines string[]
---@field newLines string[]
---@field conflict boolean
---@field task? string The goal of the swarm's task that made it.
---@field evidence? { kind: string, line: string } What the check says of it.

---@class kognisant.File
---@field uri string
---@field path string
---@field change kognisant.Change
---@field newPath? string
---@field added integer
---@field removed integer
---@field hunks kognisant.Hunk[]

---@class kognisant.Check
---@field command string
---@field passed? boolean Nil once it is out of date.
---@field line string

---@class kognisant.Proposal
---@field id string
---@field sessionId string
---@field files kognisant.File[]
---@field line string
---@field request string The start of the message that it first answered.
---@field incomplete boolean
---@field checks kognisant.Check[]
---@field notes string[] What it takes away, and what a refactor proved.
---@field pipeline? string The one that drafted it in the background.

---@class kognisant.TurnReport
---@field turnId string
---@field status 'completed'|'failed'|'cancelled'
---@field text string
---@field error? string
---@field proposal? kognisant.Proposal
---@field notSent? string[] Messages sent during the turn that the model never got.
---@field costLine? string What the session has cost so far.
---@field command? string The slash command that the message was.
---@field check? kognisant.Check The result of `/check`, if it ran.

---@class kognisant.TurnStarted
---@field turnId string
---@field sessionId string
---@field message string
---@field uri? string
---@field line? integer

---@class kognisant.Question
---@field turnId? string
---@field kind 'command'|'edit'|'read'|'question'|'accept'
---@field title string
---@field detail string
---@field always? string What `always` would cover. Without it, that is not offered.
---@field accept? string The label of the decision `accept`.

---@class kognisant.TranscriptEntry
---@field role 'user'|'assistant'|'tool'|'stopped'|'error'|'denial'|'notSent'
---@field text string
---@field turnId? string On a message that can be gone back to.
---@field attached string[]

---@class kognisant.Todo
---@field text string
---@field state 'pending'|'doing'|'done'

---@class kognisant.Provider
---@field name string
---@field title string
---@field baseUrl? string Nil if each account has its own.
---@field defaultModel? string
---@field keyVariable string
---@field hasKey boolean

---@class kognisant.Status
---@field model? string
---@field valence? integer
---@field logCount? integer
---@field mode? string
---@field version? string
---@field trusted? boolean

---Which fields it has depends on its `type`.
---@alias kognisant.Event table<string, any>
