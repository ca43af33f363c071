-- The float that an inline answer streams into. It never takes the cursor by itself.
local Page = require('kognisant.ui.page')
local Stream = require('kognisant.ui.stream')
local keys = require('kognisant.ui.keys')
local text = require('kognisant.ui.text')
local windows = require('kognisant.ui.windows')

local WIDTH, MOST_ROWS = 80, 16

---@class kognisant.Answer
---@field page kognisant.Page
---@field private place kognisant.Place
---@field private title string
---@field package review? fun() What the accept key does instead of entering it.
---@field private stream kognisant.Stream
---@field package group integer
local Answer = {}
Answer.__index = Answer

---One for each buffer.
---@type table<integer, kognisant.Answer>
local shown = {}

---@param buf integer
function Answer.close_in(buf)
  local answer = shown[buf]
  if answer then
    shown[buf] = nil
    keys.bind(buf, 'answer')
    vim.api.nvim_del_augroup_by_id(answer.group)
    windows.wipe(answer.page.buf)
  end
end

---@param project kognisant.Project
---@param place kognisant.Place
---@param title string
---@param follow_up fun()
---@return kognisant.Answer
function Answer.new(project, place, title, follow_up)
  Answer.close_in(place.buf)
  local page = Page.new(windows.scratch('kognisant-answer', project), false)
  local self = setmetatable({ page = page, place = place, title = title, stream = Stream.new(page, false) }, Answer)
  shown[place.buf] = self
  local function close()
    if shown[place.buf] == self then
      Answer.close_in(place.buf)
    end
  end
  local function refine()
    close()
    follow_up()
  end
  local function enter()
    if self.review then
      close()
      return self.review()
    end
    vim.api.nvim_set_current_win(windows.showing(page.buf) or 0)
  end
  keys.bind(place.buf, 'answer', { ['<Esc>'] = close, reject = close, refine = refine, accept = enter })
  keys.bind(page.buf, 'answer', { ['<Esc>'] = close, reject = close, refine = refine, close = close })
  local function open_place()
    require('kognisant.places').open_at_cursor(project)
  end
  keys.bind(page.buf, 'places', { gf = open_place, gF = open_place })
  self.group = vim.api.nvim_create_augroup('kognisant.answer.' .. page.buf, {})
  vim.api.nvim_create_autocmd({ 'BufWinEnter', 'WinScrolled', 'TabEnter', 'ModeChanged', 'CursorMovedI' }, {
    group = self.group,
    callback = vim.schedule_wrap(function()
      self:fit()
    end),
  })
  vim.api.nvim_create_autocmd('WinClosed', {
    group = self.group,
    buffer = page.buf,
    callback = vim.schedule_wrap(close),
  })
  return self
end

---@param position vim.api.keyset.win_config
---@return boolean
local function covers_typing(position)
  local below_top = vim.fn.winline() - 1 - position.row
  local is_typing = vim.api.nvim_get_current_win() == position.win and vim.fn.mode():find('^[iR]') ~= nil
  return is_typing and below_top >= 0 and below_top < position.height + 2
end

---Shows it next to its code. It hides while that buffer is in no window, or the user types underneath.
function Answer:fit()
  if not self:is_open() or vim.fn.getcmdwintype() ~= '' then
    return
  end
  local origin, win = self.place:exists() and windows.showing(self.place.buf), windows.showing(self.page.buf)
  if not origin then
    return win and vim.api.nvim_win_set_config(win, { hide = true })
  end
  local first, last = self.place:lines()
  if not win then
    local position = windows.beside_lines(origin, first, last, { width = WIDTH, height = 1 })
    local frame = {
      title = ' ' .. text.clipped(text.one_line(self.title), position.width - 4) .. ' ',
      footer = keys.footer({
        { 'accept', self.review and 'review' or 'enter' },
        { 'refine', 'follow up' },
        { '<Esc>', 'close' },
      }),
      footer_pos = 'right',
      zindex = 45,
    }
    win = windows.float(self.page.buf, false, vim.tbl_extend('error', position, frame))
  end
  local measured = math.min(vim.api.nvim_buf_line_count(self.page.buf), MOST_ROWS)
  local rows = math.min(vim.api.nvim_win_text_height(win, { end_row = measured - 1 }).all, MOST_ROWS)
  local position = windows.beside_lines(origin, first, last, { width = WIDTH, height = rows })
  position.hide = covers_typing(position)
  vim.api.nvim_win_set_config(win, position)
end

---Call it before the float first shows.
---@param review fun()
function Answer:leads_to(review)
  self.review = review
end

---@param piece string
function Answer:feed(piece)
  self.stream:feed(piece)
  self:fit()
end

---@param lines? kognisant.Line[] To show under the text.
function Answer:finish(lines)
  self.stream:finish()
  if lines then
    self.page:add(lines)
  end
  self:fit()
end

---@return boolean
function Answer:is_open()
  return shown[self.place.buf] == self
end

return Answer
