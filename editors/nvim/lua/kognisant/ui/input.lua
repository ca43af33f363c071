-- The buffer that a message is typed in: Enter sends, and the arrows recall earlier messages.
local completion = require('kognisant.ui.completion')

local M = {}

local namespace = vim.api.nvim_create_namespace('kognisant.input')

---@type string[]
local history = {}

---@param buf integer
---@return string
local function content(buf)
  return vim.trim(table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), '\n'))
end

---@param keys string
local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'in', false)
end

---@param buf integer
---@param hint string Shown while the buffer is empty. It may have a second line.
function M.show_placeholder(buf, hint)
  vim.b[buf].kognisant_placeholder = hint
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  if vim.deep_equal(vim.api.nvim_buf_get_lines(buf, 0, 2, false), { '' }) then
    local first, second = unpack(vim.split(hint, '\n'))
    local mark = { virt_text = { { first, 'KognisantMuted' } }, virt_text_pos = 'overlay', hl_mode = 'combine' }
    mark.virt_lines = second and { { { second, 'KognisantMuted' } } }
    vim.api.nvim_buf_set_extmark(buf, namespace, 0, 0, mark)
  end
end

---What was being written stays, after it.
---@param buf integer
---@param message string
function M.put_first(buf, message)
  local written = content(buf)
  vim.api.nvim_buf_set_lines(
    buf,
    0,
    -1,
    true,
    vim.split(written == '' and message or message .. '\n\n' .. written, '\n')
  )
  M.show_placeholder(buf, vim.b[buf].kognisant_placeholder or '')
end

---@param buf integer
local function enable_history(buf)
  local position = 0
  for key, step in pairs({ ['<Up>'] = -1, ['<Down>'] = 1 }) do
    vim.keymap.set('i', key, function()
      local now = content(buf)
      position = now == '' and #history + 1 or position
      local is_at_edge = vim.fn.line('.') == (step == -1 and 1 or vim.fn.line('$'))
      if vim.fn.pumvisible() == 1 then
        return press(step == -1 and '<C-p>' or '<C-n>')
      elseif not is_at_edge or now ~= (history[position] or '') then
        return press(key)
      end
      position = math.max(1, math.min(position + step, #history + 1))
      vim.api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(history[position] or '', '\n'))
      vim.api.nvim_win_set_cursor(0, { vim.fn.line('$'), vim.v.maxcol - 1 })
    end, { buffer = buf })
  end
end

---@param project kognisant.Project
---@param on_send fun(message: string) It may be empty.
---@param on_change fun()
---@return integer buf
function M.new(project, on_send, on_change)
  local buf = require('kognisant.ui.windows').scratch('kognisant-prompt', project)
  vim.bo[buf].textwidth = 0
  completion.enable(buf, project)
  enable_history(buf)
  local function changed()
    M.show_placeholder(buf, vim.b[buf].kognisant_placeholder or '')
    on_change()
  end
  vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI', 'TextChangedP' }, { buffer = buf, callback = changed })
  vim.keymap.set({ 'n', 'i' }, '<CR>', function()
    if completion.has_selection() then
      return press('<C-y>')
    elseif vim.fn.pumvisible() == 1 then
      vim.fn.complete(vim.fn.col('.'), {})
    end
    local message = content(buf)
    if message ~= '' and message ~= history[#history] then
      table.insert(history, message)
    end
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, {})
    changed()
    on_send(message)
  end, { buffer = buf, desc = 'Kognisant: send' })
  vim.keymap.set('i', '<S-CR>', '<C-j>', { buffer = buf, desc = 'Kognisant: new line' })
  return buf
end

return M
