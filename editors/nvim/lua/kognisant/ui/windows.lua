-- Scratch buffers and windows, made the same way everywhere.
require('kognisant.ui.highlights')

local M = {}

M.PLAIN = {
  number = false,
  relativenumber = false,
  cursorline = false,
  cursorcolumn = false,
  colorcolumn = '',
  signcolumn = 'no',
  foldcolumn = '0',
  statuscolumn = ' ',
  foldenable = false,
  list = false,
  spell = false,
  diff = false,
  scrollbind = false,
  cursorbind = false,
  fillchars = 'eob: ',
}

M.PROSE = vim.tbl_extend('force', M.PLAIN, {
  wrap = true,
  linebreak = true,
  breakindent = true,
  breakindentopt = 'list:-1',
  showbreak = 'NONE',
  smoothscroll = true,
  scrolloff = 0,
  conceallevel = 2,
  concealcursor = 'nc',
})

---@param buf integer
---@param name string
function M.name(buf, name)
  name = 'kognisant://' .. name
  vim.api.nvim_buf_set_name(buf, vim.fn.bufexists(name) == 0 and name or ('%s (%d)'):format(name, buf))
end

---@param filetype? string
---@param project? kognisant.Project Commands in the buffer are about this one.
---@return integer
function M.scratch(filetype, project)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].modeline = false
  if project then
    vim.b[buf].kognisant_root = project.root
  end
  if filetype then
    M.name(buf, (filetype:gsub('^kognisant%-', '')))
    vim.bo[buf].filetype = filetype
  end
  return buf
end

---For this buffer in this window only, so that no file inherits them.
---@param win integer
---@param options table<string, any>
function M.set(win, options)
  for name, value in pairs(options) do
    vim.api.nvim_set_option_value(name, value, { win = win, scope = 'local' })
  end
end

---@param buf integer
---@return integer? win In the current tab.
function M.showing(buf)
  local win = vim.fn.bufwinid(buf)
  return win ~= -1 and win or nil
end

---The buffer that it replaces may have unsaved changes, whatever 'hidden' says.
---@param win integer
---@param buf integer
function M.show(win, buf)
  vim.api.nvim_win_call(win, function()
    vim.cmd.buffer({ buf, mods = { hide = true, silent = true } })
  end)
end

---@param win? integer
function M.close(win)
  if win and vim.api.nvim_win_is_valid(win) then
    pcall(vim.api.nvim_win_close, win, true) -- The last window stays.
  end
end

---@param buf? integer
function M.wipe(buf)
  if buf and vim.api.nvim_buf_is_valid(buf) then
    pcall(vim.api.nvim_buf_delete, buf, { force = true }) -- Not allowed from the command-line window.
  end
end

---@param buf integer
---@param enter boolean
---@param config vim.api.keyset.win_config
---@param border_group? string
---@return integer win
function M.float(buf, enter, config, border_group)
  local border = (vim.o.winborder == '' or vim.o.winborder == 'none') and 'rounded' or nil
  local win = vim.api.nvim_open_win(buf, enter, vim.tbl_extend('keep', config, { style = 'minimal', border = border }))
  local colours = 'NormalFloat:KognisantFloat,FloatFooter:KognisantFloat,FloatTitle:KognisantTitle,FloatBorder:'
  M.set(win, vim.tbl_extend('force', M.PROSE, { winhighlight = colours .. (border_group or 'KognisantBorder') }))
  return win
end

---@param win integer
---@param line integer From 1. It is clamped to the buffer.
function M.go_to(win, line)
  local buf = vim.api.nvim_win_get_buf(win)
  line = math.max(1, math.min(line, vim.api.nvim_buf_line_count(buf)))
  local indent = vim.api.nvim_buf_get_lines(buf, line - 1, line, true)[1]:match('^%s*')
  vim.api.nvim_win_set_cursor(win, { line, #indent })
end

---Whether the current window ends before the last of some virtual lines.
---@param line integer From 1: the one that they are under.
---@param count integer
---@return boolean
function M.cuts_off(line, count)
  local view, last = vim.fn.winsaveview(), math.min(line, vim.fn.line('$'))
  local range = { start_row = view.topline - 1, start_vcol = 0, end_row = last - 1 }
  return last >= view.topline
    and view.topfill + vim.api.nvim_win_text_height(0, range).all + count > vim.fn.winheight(0)
end

---Scrolls the current window until it shows them, or until the cursor would have to move.
---@param line integer
---@param count integer
function M.scroll_to_virtual_lines(line, count)
  for top = vim.fn.line('w0') + 1, vim.fn.line('.') - vim.o.scrolloff do
    if not M.cuts_off(line, count) then
      return
    end
    vim.fn.winrestview({ topline = top, topfill = 0 })
  end
end

---The window that the user last edited a file in.
---@return integer?
function M.for_code()
  local candidates = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr('#')) }
  return vim.iter(vim.list_extend(candidates, vim.api.nvim_tabpage_list_wins(0))):find(function(win)
    return win ~= 0 and vim.fn.win_gettype(win) == '' and vim.bo[vim.api.nvim_win_get_buf(win)].buftype == ''
  end)
end

---A float under a line of `win`, or over `first` where there is more room there.
---@param win integer
---@param first integer From 1.
---@param last integer
---@param size { width: integer, height: integer }
---@return vim.api.keyset.win_config
function M.beside_lines(win, first, last, size)
  local info = vim.fn.getwininfo(win)[1]
  local top = info.winrow + info.winbar
  local function row_of(line, otherwise)
    local row = vim.fn.screenpos(win, math.min(line, vim.api.nvim_buf_line_count(info.bufnr)), 1).row
    return row > 0 and row - top or otherwise
  end
  local above, under = row_of(first, 0), row_of(last, last < info.topline and -1 or info.height - 1) + 1
  local room_under, outer = info.height - under, size.height + 2
  local goes_above = room_under < outer and above > room_under
  local room = goes_above and above or room_under
  local height = math.max(1, math.min(size.height, math.max(room - 2, 6), info.height - 2))
  return {
    relative = 'win',
    win = win,
    row = math.max(0, math.min(goes_above and above - height - 2 or under, info.height - height - 2)),
    col = info.textoff,
    width = math.max(10, math.min(size.width, info.width - info.textoff - 2)),
    height = height,
  }
end

return M
