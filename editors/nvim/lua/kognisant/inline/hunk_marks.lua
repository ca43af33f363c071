-- A hunk drawn over a buffer with extmarks, which leave its text alone.
local keys = require('kognisant.ui.keys')
local syntax = require('kognisant.ui.syntax')
local text = require('kognisant.ui.text')

require('kognisant.ui.highlights')

local M = {}

---@class kognisant.HunkLook
---@field removed kognisant.WordMarks
---@field lines kognisant.Line[]

---@param hunk kognisant.Hunk
---@param filetype string
---@return kognisant.HunkLook
function M.look(hunk, filetype)
  local new_lines = vim.tbl_map(text.clean, hunk.newLines)
  local removed, added = {}, {}
  if not hunk.conflict then
    removed, added = require('kognisant.inline.words').changed(hunk.oldLines, new_lines)
  end
  local background = hunk.conflict and 'KognisantConflict' or 'KognisantAdded'
  local paint, lines = syntax.paint(new_lines, filetype), {}
  for row, line in ipairs(new_lines) do
    lines[row] = syntax.chunks(line, paint[row], function(column)
      for _, run in ipairs(added[row] or {}) do
        if run[1] <= column and column <= run[2] then
          return 'KognisantAddedWord'
        end
      end
      return background
    end)
    table.insert(lines[row], { (' '):rep(math.max(vim.o.columns, 200)), background })
  end
  if hunk.conflict then
    local hints = keys.hints({ { 'refine', 'redo' }, { 'reject', 'reject' } })
    table.insert(lines, vim.list_extend({ { '⚠ Conflicts with your edit  ', 'KognisantWarning' } }, hints))
  end
  return { removed = removed, lines = lines }
end

local EVIDENCE_LOOKS = {
  needed = { '● ', 'KognisantPositive' },
  test_fails_without = { '● ', 'KognisantPositive' },
  unnoticed = { '○ ', 'KognisantWarning' },
  test_passes_without = { '○ ', 'KognisantWarning' },
}

---@param hunk kognisant.Hunk
---@return kognisant.Line[] # The task that made it, and what the check says of it.
function M.labels_of(hunk)
  local lines = { hunk.task and { { 'Task: ', 'KognisantTool' }, { text.one_line(hunk.task), 'KognisantMuted' } } }
  if hunk.evidence then
    local mark = EVIDENCE_LOOKS[hunk.evidence.kind] or { '' }
    table.insert(lines, { mark, { text.one_line(hunk.evidence.line), 'KognisantMuted' } })
  end
  return lines
end

---@param buf integer
---@param namespace integer
---@param after integer The line, from 1, that they go under.
---@param lines kognisant.Line[]
function M.add_lines(buf, namespace, after, lines)
  local row = math.max(0, math.min(after, vim.api.nvim_buf_line_count(buf)) - 1)
  local mark = { virt_lines = lines, virt_lines_above = after == 0, virt_lines_overflow = 'scroll' }
  vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, mark)
  -- Lines above the first one show only in a window that is scrolled to them.
  for _, win in ipairs(after == 0 and vim.fn.win_findbuf(buf) or {}) do
    vim.api.nvim_win_call(win, function()
      if vim.fn.line('w0') == 1 and vim.fn.line('.') + #lines < vim.fn.winheight(0) then
        vim.fn.winrestview({ topfill = #lines })
      end
    end)
  end
end

---@param buf integer
---@param namespace integer
---@param hunk kognisant.Hunk
---@param look kognisant.HunkLook
---@param footer kognisant.Line[]
---@return integer # How many virtual lines it has.
function M.draw(buf, namespace, hunk, look, footer)
  local last = math.min(hunk.endLine, vim.api.nvim_buf_line_count(buf))
  if last > hunk.startLine and not hunk.conflict then
    local extent = { end_row = last, hl_group = 'KognisantRemoved', hl_eol = true, priority = 150, strict = false }
    vim.api.nvim_buf_set_extmark(buf, namespace, hunk.startLine, 0, extent)
    for row = hunk.startLine, last - 1 do
      for _, run in ipairs(look.removed[row - hunk.startLine + 1] or {}) do
        local word = { end_col = run[2], hl_group = 'KognisantRemovedWord', priority = 151, strict = false }
        vim.api.nvim_buf_set_extmark(buf, namespace, row, run[1] - 1, word)
      end
    end
  end
  local lines = vim.list_extend(vim.list_slice(look.lines), M.labels_of(hunk))
  M.add_lines(buf, namespace, hunk.endLine, vim.list_extend(lines, footer))
  return #lines
end

return M
