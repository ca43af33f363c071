-- What goes with a message that only the editor has: a terminal's text, a selection outside the project, and images.
local notify = require('kognisant.ui.notify')

local M = {}

local MOST_TERMINAL_LINES, MOST_IMAGE_BYTES = 200, 20e6
local MEDIA_TYPES = { png = 'png', jpg = 'jpeg', jpeg = 'jpeg', gif = 'gif', webp = 'webp' }
local CLIPBOARD_READERS = {
  { 'wl-paste', '--type', 'image/png' },
  { 'xclip', '-selection', 'clipboard', '-target', 'image/png', '-out' },
  { 'pngpaste', '-' },
}

---@alias kognisant.Attachment { name: string, text: string }
---@alias kognisant.Image { mediaType: string, data: string }

---@param place kognisant.Place In a buffer that is no file of the project.
---@return kognisant.Attachment
function M.of_selection(place)
  local first, last = place:lines()
  local name = vim.bo[place.buf].buftype == 'terminal' and 'terminal selection'
    or vim.trim(vim.fs.basename(vim.api.nvim_buf_get_name(place.buf)) .. ' selection')
  return { name = name, text = table.concat(vim.api.nvim_buf_get_lines(place.buf, first - 1, last, true), '\n') }
end

---@param message string
---@return kognisant.Attachment? # What `@terminal` in it stands for: the end of the terminal that was used last.
function M.named_in(message)
  local terminals = vim.tbl_filter(function(info)
    return vim.bo[info.bufnr].buftype == 'terminal'
  end, (' ' .. message .. ' '):find('%s@terminal[.,;:!?]?%s') and vim.fn.getbufinfo({ bufloaded = 1 }) or {})
  table.sort(terminals, function(one, other)
    return one.lastused > other.lastused
  end)
  if terminals[1] then
    local lines = vim.api.nvim_buf_get_lines(terminals[1].bufnr, 0, -1, true)
    while lines[#lines] == '' do
      table.remove(lines)
    end
    return { name = 'terminal', text = table.concat(lines, '\n', math.max(1, #lines - MOST_TERMINAL_LINES + 1)) }
  end
end

---@return string?
local function image_in_clipboard()
  for _, command in ipairs(CLIPBOARD_READERS) do
    local done = vim.fn.executable(command[1]) == 1 and vim.system(command):wait(3000)
    if done and done.code == 0 and vim.startswith(done.stdout or '', '\137PNG') then
      return done.stdout
    end
  end
end

---@param path string
---@return string?
local function image_in_file(path)
  local file = io.open(vim.fs.normalize(path), 'rb')
  local data = file and file:read(MOST_IMAGE_BYTES + 1)
  if file then
    file:close()
  end
  return data
end

---It says why if there is none.
---@param path? string Without it, the clipboard's.
---@return kognisant.Image?
function M.image(path)
  local kind, data = MEDIA_TYPES[path and vim.fn.fnamemodify(path, ':e'):lower() or 'png'], nil
  if path then
    data = kind and image_in_file(path)
  else
    data = image_in_clipboard()
  end
  if data and #data <= MOST_IMAGE_BYTES then
    return { mediaType = 'image/' .. kind, data = vim.base64.encode(data) }
  end
  notify.error(
    data and 'The image is larger than the limit of 20 MB.'
      or path and ('%s is no PNG, JPEG, GIF or WebP file that can be read.'):format(path)
      or 'The clipboard holds no image that wl-paste, xclip or pngpaste can read.'
  )
end

return M
