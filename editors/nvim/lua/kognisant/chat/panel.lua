-- The chat's two windows: the transcript, and the prompt under it.
local windows = require('kognisant.ui.windows')

local LEAST_PROMPT_ROWS, MOST_PROMPT_ROWS = 2, 10

---@class kognisant.Panel
---@field page kognisant.Page
---@field prompt integer
---@field on_open? fun()
local Panel = {}
Panel.__index = Panel

---@param page kognisant.Page
---@param prompt integer
---@return kognisant.Panel
function Panel.new(page, prompt)
  local self = setmetatable({ page = page, prompt = prompt }, Panel)
  for _, buf in ipairs({ page.buf, prompt }) do
    vim.api.nvim_create_autocmd('WinClosed', {
      buffer = buf,
      desc = 'The two windows close together',
      callback = vim.schedule_wrap(function()
        if not (windows.showing(page.buf) and windows.showing(prompt)) then
          self:close()
        end
      end),
    })
  end
  return self
end

---@return integer
local function wanted_width()
  local width = require('kognisant.config').options.chat.width
  return math.floor(width <= 1 and width * vim.o.columns or width)
end

---@return boolean
function Panel:is_open()
  return windows.showing(self.page.buf) ~= nil
end

---@return integer
function Panel:text_width()
  local win = windows.showing(self.page.buf)
  return (win and vim.api.nvim_win_get_width(win) or wanted_width()) - 1
end

---It leaves the cursor where it is.
function Panel:open()
  local transcript = windows.showing(self.page.buf)
  if not transcript then
    local side = require('kognisant.config').options.chat.side
    transcript = vim.api.nvim_open_win(self.page.buf, false, { split = side, win = -1, width = wanted_width() })
    windows.set(transcript, vim.tbl_extend('force', windows.PROSE, { winfixwidth = true }))
  end
  if not windows.showing(self.prompt) then
    local win = vim.api.nvim_open_win(self.prompt, false, { split = 'below', win = transcript, height = 3 })
    windows.set(win, vim.tbl_extend('force', windows.PROSE, { winfixwidth = true, winfixheight = true }))
  end
  if self.on_open then
    self.on_open()
  end
  self:fit_prompt()
  self.page:scroll_to_end(transcript)
  -- Neovim can count wrapped lines a row short, which would hide the keys that answer a question.
  -- So one row is kept spare.
  local top = vim.fn.line('w0', transcript)
  local is_full = vim.api.nvim_win_text_height(transcript, { start_row = top - 1 }).all >= vim.fn.winheight(transcript)
  if is_full and top < vim.api.nvim_buf_line_count(self.page.buf) then
    vim.api.nvim_win_call(transcript, function()
      vim.fn.winrestview({ topline = top + 1 })
    end)
  end
end

function Panel:focus()
  self:open()
  vim.api.nvim_set_current_win(assert(windows.showing(self.prompt)))
  vim.cmd.startinsert({ bang = true })
end

function Panel:close()
  if vim.api.nvim_get_current_buf() == self.prompt then
    vim.cmd.stopinsert()
  end
  windows.close(windows.showing(self.prompt))
  windows.close(windows.showing(self.page.buf))
end

function Panel:fit_prompt()
  local win = windows.showing(self.prompt)
  if win and self:is_open() then
    local rows = math.max(LEAST_PROMPT_ROWS, math.min(vim.api.nvim_win_text_height(win, {}).all, MOST_PROMPT_ROWS))
    vim.api.nvim_win_set_height(win, rows + 1) -- One is the bar's.
  end
end

---@param buf integer
---@param bar string
function Panel.set_bar(buf, bar)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    if vim.wo[win].winbar ~= bar then
      windows.set(win, { winbar = bar })
    end
  end
end

return Panel
