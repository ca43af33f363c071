-- How each part of a transcript looks.
local checks = require('kognisant.checks')
local keys = require('kognisant.ui.keys')
local markdown = require('kognisant.ui.markdown')
local text = require('kognisant.ui.text')

local M = {}

local MOST_DIFF_LINES = 12
local TOOL_MARKS = {
  running = { '… ', 'KognisantProgress' },
  done = { '✓ ', 'KognisantPositive' },
  failed = { '✗ ', 'KognisantNegative' },
}
local WORKER_MARKS = vim.tbl_extend('error', TOOL_MARKS, {
  waiting = { '· ', 'KognisantMuted' },
  skipped = { '– ', 'KognisantWarning' },
})
local TODO_LOOKS = {
  pending = { '○ ', 'KognisantMuted' },
  doing = { '▸ ', 'KognisantProgress', '@markup.strong' },
  done = { '✓ ', 'KognisantPositive', 'KognisantMuted' },
}
local NOTICES = {
  info = { '', 'KognisantMuted' },
  warning = { '⚠ ', 'KognisantWarning' },
  error = { '✗ ', 'KognisantNegative' },
}
local OUTCOMES = {
  once = { '✓ Allowed', 'KognisantPositive' },
  always = { '✓ Always allowed', 'KognisantPositive' },
  deny = { '✗ Denied', 'KognisantNegative' },
  accept = { '✓ Accepted', 'KognisantPositive' },
  without = { 'Not accepted', 'KognisantMuted' },
  void = { 'No longer asked', 'KognisantMuted' },
}

---@param valence integer
---@return string
function M.valence_group(valence)
  return valence > 0 and 'KognisantPositive' or valence < 0 and 'KognisantNegative' or 'KognisantMuted'
end

---@return kognisant.Line[]
function M.key_hints()
  return { keys.hints({ { '<CR>', 'send' }, { '<C-j>', 'new line' }, { '/', 'commands' }, { '@', 'attach' } }) }
end

---@param message string
---@param selection? string
---@return kognisant.Line[]
function M.user(message, selection)
  local lines = { {} }
  for _, line in ipairs(text.lines(message)) do
    table.insert(lines, { { '┃ ', 'KognisantUser' }, { line, '@markup.strong' } })
  end
  if selection then
    table.insert(lines, { { '┃ ', 'KognisantUser' }, { text.one_line(selection), 'KognisantMuted' } })
  end
  return lines
end

---@param names string[]
---@return kognisant.Line
function M.attached(names)
  return { { '┃ ', 'KognisantUser' }, { '+ ' .. text.one_line(table.concat(names, ', ')), 'KognisantMuted' } }
end

---@param event kognisant.Event
---@return kognisant.Line
function M.status(event)
  local line = text.one_line(event.line)
  local valence = ('%+d'):format(event.valence or 0)
  local _, last = line:find('valence: ' .. valence, 1, true)
  if not (last and event.valence) then
    return { { line, 'KognisantMuted' } }
  end
  local before, after = line:sub(1, last - #valence), line:sub(last + 1)
  return { { before, 'KognisantMuted' }, { valence, M.valence_group(event.valence) }, { after, 'KognisantMuted' } }
end

---@param events kognisant.Event[] A turn's status lines.
---@param is_open boolean
---@return kognisant.Line[]
function M.statuses(events, is_open)
  local lines = {}
  for _, event in ipairs(is_open and events or { events[#events] }) do
    table.insert(lines, M.status(event))
    if is_open and event.explanation then
      table.insert(lines, { { '   ' .. text.one_line(event.explanation), 'KognisantReasoning' } })
    end
  end
  table.insert(lines[1], { is_open and ' ▾' or ' ▸', 'KognisantKey' })
  return lines
end

---@param patch string
---@return kognisant.Line[] # Its changed lines, under the names of their files if there are several.
function M.diff(patch)
  local lines, is_in_header, names = {}, false, {}
  for _, row in ipairs(text.lines(patch)) do
    local name = row:match('^diff %-%-git .- "?b/(.*)')
    is_in_header = name ~= nil or (is_in_header and not vim.startswith(row, '@@'))
    local group = not is_in_header and ({ ['+'] = 'KognisantAdded', ['-'] = 'KognisantRemoved' })[row:sub(1, 1)]
    if group then
      table.insert(lines, { { '│ ', 'KognisantBorder' }, { row, group } })
    elseif name and name ~= names[#names] then
      table.insert(names, name)
      table.insert(lines, { { '│ ', 'KognisantBorder' }, { name, 'KognisantMuted' } })
    end
  end
  if #names == 1 then
    table.remove(lines, 1)
  end
  return lines
end

---@param steps string[]
---@param earlier integer How many steps come before these.
---@return kognisant.Line[]
function M.steps(steps, earlier)
  local lines = {}
  for index, step in ipairs(steps) do
    lines[index] = { { ('   %d. %s'):format(earlier + index, text.one_line(step)), 'KognisantReasoning' } }
  end
  return lines
end

---@param thought kognisant.Event
---@param is_open boolean
---@return kognisant.Line[]
function M.thought(thought, is_open)
  local heading = { { text.one_line(thought.line), 'KognisantReasoning' } }
  if #thought.steps > 0 then
    table.insert(heading, { is_open and ' ▾' or ' ▸', 'KognisantKey' })
  end
  return vim.list_extend({ heading }, is_open and M.steps(thought.steps, 0) or {})
end

---@param tool kognisant.Event
---@param room integer The window's width.
---@param output? string[] To show inside. None of them makes a box that is folded.
---@return kognisant.Line[]
function M.tool(tool, room, output)
  local title, detail = text.one_line(tool.title), text.one_line(tool.detail ~= '' and tool.detail or tool.state)
  if tool.state == 'writing' then
    return { { { title, 'KognisantProgress' }, { ' · ' .. detail, 'KognisantMuted' } } }
  end
  local fold, is_open = not output and '' or #output > 0 and ' ▾' or ' ▸', output and #output > 0
  if output and tool.state == 'running' then -- The detail is the newest line, which must not make the box jump.
    detail = is_open and 'running' or text.clipped(detail, math.max(room - 8, 8))
  end
  local changed = tool.diff and not output and M.diff(tool.diff) or {}
  if #changed > MOST_DIFF_LINES then
    local rest =
      { { '│ ', 'KognisantBorder' }, { ('… %d more'):format(#changed - MOST_DIFF_LINES), 'KognisantMuted' } }
    changed = vim.list_extend(vim.list_slice(changed, 1, MOST_DIFF_LINES), { rest })
  end
  local title_width, detail_width = vim.api.nvim_strwidth(title .. fold), vim.api.nvim_strwidth(detail) + 2
  local inner = math.max(title_width, detail_width)
  local function edge(width, corner)
    -- A box that would wrap is left open.
    return {
      inner + 6 <= room and not is_open and #changed == 0 and ' ' .. ('─'):rep(inner - width + 1) .. corner or '',
      'KognisantBorder',
    }
  end
  local lines = {
    {
      { '┌─ ', 'KognisantBorder' },
      { title, 'KognisantTool' },
      { fold, 'KognisantKey' },
      edge(title_width, '┐'),
    },
  }
  vim.list_extend(lines, changed)
  for _, line in ipairs(output or {}) do
    table.insert(lines, { { '│ ', 'KognisantBorder' }, { line } })
  end
  table.insert(lines, {
    { '└─ ', 'KognisantBorder' },
    TOOL_MARKS[tool.state],
    { detail, 'KognisantMuted' },
    edge(detail_width, '┘'),
  })
  return lines
end

---@param row kognisant.Event
---@param room? integer To fit the goal into.
---@return kognisant.Line
function M.worker_heading(row, room)
  local id, goal = text.one_line(row.id) .. ' ', text.one_line(row.goal)
  goal = room and text.clipped(goal, math.max(room - 4 - vim.api.nvim_strwidth(id), 8)) or goal
  return { WORKER_MARKS[row.state], { id, 'KognisantTool' }, { goal } }
end

---Folded, it keeps to two rows of the screen, unless it has a failure to explain.
---@param row kognisant.Event
---@param activity? string
---@param is_open boolean
---@param room integer
---@return kognisant.Line[]
function M.worker(row, activity, is_open, room)
  local heading = M.worker_heading(row, not is_open and room or nil)
  table.insert(heading, { is_open and ' ▾' or ' ▸', 'KognisantKey' })
  local detail = text.one_line(row.state == 'running' and activity or row.detail ~= '' and row.detail or row.state)
  detail = (is_open or row.state == 'failed') and detail or text.clipped(detail, math.max(room - 2, 8))
  return { heading, { { '  ' .. detail, row.state == 'failed' and 'KognisantNegative' or 'KognisantMuted' } } }
end

---@param todo kognisant.Todo
---@return kognisant.Line
function M.todo(todo)
  local mark, mark_group, text_group = unpack(TODO_LOOKS[todo.state])
  return { { mark, mark_group }, { text.one_line(todo.text), text_group } }
end

---It follows the model's question. The choices are its last lines.
---@param choices string[]
---@return kognisant.Line[]
function M.choices(choices)
  local how = #choices > 0 and keys.hints({ { '<CR>', 'choose, or type your own' } })
    or { { 'Type it below', 'KognisantMuted' } }
  local lines = { {}, vim.list_extend({ { '◆ Your answer?  ', 'KognisantWarning' } }, how) }
  for _, choice in ipairs(choices) do
    table.insert(lines, { { '  • ', 'KognisantKey' }, { text.one_line(choice) } })
  end
  return lines
end

---A message that the model never got. Its text stays, to be sent again.
---@param message string
---@return kognisant.Line[]
function M.not_sent(message)
  local lines = { {}, { { '⚠ Not sent', 'KognisantWarning' } } }
  for _, line in ipairs(text.lines(message)) do
    table.insert(lines, { { '┆ ', 'KognisantWarning' }, { line } })
  end
  return lines
end

---A row of a stored transcript. Of a stopped answer, it is the mark that follows the text.
---@param entry kognisant.TranscriptEntry
---@return kognisant.Line[]
function M.past_entry(entry)
  if entry.role == 'user' then
    return vim.list_extend(M.user(entry.text), { entry.attached[1] and M.attached(entry.attached) })
  elseif entry.role == 'notSent' then
    return M.not_sent(entry.text)
  elseif entry.role == 'stopped' then
    return M.notice('info', 'Cut short')
  elseif entry.role == 'error' then
    return M.notice('error', entry.text)
  elseif entry.role == 'denial' then
    return M.notice('warning', 'Denied: ' .. entry.text)
  end
  return { { { '── ', 'KognisantBorder' }, { text.one_line(entry.text), 'KognisantTool' } } }
end

---@param level kognisant.Level
---@param message string
---@return kognisant.Line[]
function M.notice(level, message)
  local mark, group = unpack(NOTICES[level])
  local lines = {}
  for index, line in ipairs(text.lines(message)) do
    lines[index] = { { (index == 1 and not line:find('^[\128-\255]') and mark or '') .. line, group } }
  end
  return lines
end

---@param question kognisant.Question
---@param outcome? kognisant.Decision|'void'
---@param elsewhere? string The message of its turn, if that is not in the session shown.
---@return kognisant.Line[]
function M.question(question, outcome, elsewhere)
  local lines = { {}, { { '◆ ' .. text.one_line(question.title), 'KognisantWarning' } } }
  if elsewhere then
    local label = ('For “%s”, outside this session'):format(text.clipped(text.one_line(elsewhere), 60))
    table.insert(lines, { { label, 'KognisantMuted' } })
  end
  local filetype = ({ edit = 'diff', accept = 'diff', command = question.turnId and 'sh' or 'sov' })[question.kind]
  -- The title names the file, so a plain edit needs no header.
  local detail = question.detail:match('^diff [^\n]*\n%-%-%- [^\n]*\n%+%+%+ [^\n]*\n(@@.*)')
  detail = (filetype == 'diff' and not (detail or ''):find('\ndiff ') and detail or question.detail):gsub('%s+$', '')
  vim.list_extend(lines, markdown.code(text.lines(detail), filetype))
  if outcome then
    return vim.list_extend(lines, { { OUTCOMES[question.accept and outcome == 'deny' and 'without' or outcome] } })
  end
  local hints = question.accept and { { 'n', 'run without' }, { 's', question.accept:lower() } }
    or { { 'y', 'allow' }, { 'n', 'deny' } }
  table.insert(lines, vim.list_extend(keys.hints(hints), { { '  or :Kognisant approve', 'KognisantMuted' } }))
  if question.always then
    table.insert(lines, keys.hints({ { 'a', 'always allow ' .. text.one_line(question.always) } }))
  end
  return lines
end

---@param file kognisant.File
---@return kognisant.Chunk[]
function M.file_counts(file)
  local chunks = { { ' +' .. file.added, 'KognisantPositive' }, { ' -' .. file.removed, 'KognisantNegative' } }
  local has_conflict = vim.iter(file.hunks):any(function(hunk)
    return hunk.conflict
  end)
  return vim.list_extend(chunks, { has_conflict and { ' ⚠', 'KognisantWarning' } or nil })
end

---@param proposal kognisant.Proposal
---@return kognisant.Line[]
function M.proposal_summary(proposal)
  local lines = { {}, { { '◆ Proposed: ' .. checks.left_out_of(proposal), 'KognisantTitle' } } }
  for _, file in ipairs(#proposal.files > 1 and proposal.files or {}) do
    table.insert(lines, vim.list_extend({ { '  ' .. text.one_line(file.path) } }, M.file_counts(file)))
  end
  return lines
end

---@param proposal kognisant.Proposal
---@return kognisant.Line[]
function M.proposal(proposal)
  local lines = M.proposal_summary(proposal)
  if proposal.request ~= '' then
    table.insert(lines, 3, { { '  For: ' .. text.clipped(text.one_line(proposal.request), 50), 'KognisantMuted' } })
  end
  for _, line in ipairs(checks.lines(proposal)) do
    table.insert(lines, vim.list_extend({ { '  ' } }, line))
  end
  local hints = keys.hints({ { '<CR>', 'review' }, { 'accept_all', 'accept all' }, { 'reject_all', 'reject all' } })
  return vim.list_extend(lines, { vim.list_extend({ { '  ' } }, hints) })
end

---@param word string
---@return kognisant.Line[]
function M.past_proposal(word)
  return { {}, { { '◇ Proposal ' .. word, 'KognisantMuted' } } }
end

return M
