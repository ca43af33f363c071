-- The chat's keys.
local approvals = require('kognisant.approvals')
local keys = require('kognisant.ui.keys')

local M = {}

---@param chat kognisant.Chat
---@return kognisant.Block?
local function block_at_cursor(chat)
  return vim.api.nvim_get_current_buf() == chat.page.buf and chat.page:block_at(vim.fn.line('.')) or nil
end

---@param chat kognisant.Chat
function M.bind(chat)
  local function stop()
    chat:stop()
  end
  local function toggle_fold()
    local here, command, thought = block_at_cursor(chat), chat.command, chat.thoughts[#chat.thoughts]
    local newest = command and (command.is_running or not thought) and command.block or thought
    local fold = here and here.toggle and here or newest
    if fold then
      fold.toggle()
    end
  end
  local function focus_prompt()
    chat.panel:focus()
  end
  local function open_place()
    require('kognisant.places').open_at_cursor(chat.project)
  end
  local function answer(decision, otherwise)
    return function()
      if #chat.project.approvals > 0 then
        approvals.answer(chat.project, decision)
      else
        otherwise()
      end
    end
  end
  local function as_usual(key)
    return function()
      vim.api.nvim_feedkeys('"' .. vim.v.register .. (vim.v.count > 0 and vim.v.count or '') .. key, 'in', false)
    end
  end
  local shared = {
    ['<Esc>'] = stop,
    stop = stop,
    reasoning = toggle_fold,
    check = function()
      chat:send('/check')
    end,
    accept_all = function()
      chat:decide('accept')
    end,
    reject_all = function()
      chat:decide('reject')
    end,
    close = function()
      chat.panel:close()
    end,
  }
  keys.bind(chat.panel.prompt, 'chat', shared)
  keys.bind(chat.page.buf, 'chat', shared)
  keys.bind(chat.page.buf, 'transcript', {
    y = answer('once', as_usual('y')),
    n = answer('deny', as_usual('n')),
    a = answer('always', focus_prompt),
    s = answer('accept', focus_prompt),
    i = focus_prompt,
    za = toggle_fold,
    ['<CR>'] = function()
      local block = block_at_cursor(chat)
      if block and block.action then
        block.action()
      elseif require('kognisant.places').is_at_cursor() then
        open_place()
      end
    end,
    gf = open_place,
    gF = open_place,
    gy = function()
      if chat.last_answer then
        vim.fn.setreg(vim.v.register, chat.last_answer)
        require('kognisant.ui.notify').info('The last answer is yanked.')
      end
    end,
  })
  local stop_key = require('kognisant.config').options.keys.stop
  if stop_key then
    vim.keymap.set('i', stop_key, stop, { buffer = chat.panel.prompt, desc = 'Kognisant: stop' })
  end
end

return M
