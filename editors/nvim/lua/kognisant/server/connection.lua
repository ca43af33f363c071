-- One server process: starting it, queueing requests until it is ready, and restarting it after a crash.
local executable = require('kognisant.server.executable')
local notify = require('kognisant.ui.notify')

local MOST_RESTARTS, RESTART_WINDOW_MS = 3, 60000
local ABILITIES = { 'diagnostics', 'definition', 'references', 'symbols', 'rename' }

---@class kognisant.ConnectionHooks
---@field handlers table<string, lsp.Handler>
---@field settings fun(): table
---@field on_start fun()
---@field on_ready fun()
---@field on_lost fun()

---@alias kognisant.Reply fun(result: any, failure: string?)

---@class kognisant.Connection
---@field client_id? integer
---@field private root string
---@field private hooks kognisant.ConnectionHooks
---@field private client? vim.lsp.Client Set once it is ready.
---@field private queued fun(client: vim.lsp.Client)[]
---@field private unanswered table<kognisant.Reply, true>
---@field private crashes integer[]
---@field private wants_restart boolean
local Connection = {}
Connection.__index = Connection

---@generic T
---@param value T
---@return T
function Connection.without_nulls(value)
  if type(value) == 'table' then
    for key, item in pairs(value) do
      value[key] = Connection.without_nulls(item)
    end
  end
  if value == vim.NIL then
    return nil
  end
  return value
end

---@param root string
---@param hooks kognisant.ConnectionHooks
---@return kognisant.Connection
function Connection.new(root, hooks)
  local fields = { root = root, hooks = hooks, queued = {}, unanswered = {}, crashes = {}, wants_restart = false }
  return setmetatable(fields, Connection)
end

---Neovim reports a crash in a message that waits for Enter, so it is told of a clean exit instead.
---@private
---@param cmd string[]
---@param dispatchers vim.lsp.rpc.Dispatchers
---@return vim.lsp.rpc.PublicClient
function Connection:spawn(cmd, dispatchers)
  local was_told_to_end = false
  local rpc = vim.lsp.rpc.start(
    cmd,
    vim.tbl_extend('force', dispatchers, {
      on_exit = function(code, signal)
        vim.schedule(function()
          self:lose((code ~= 0 or signal ~= 0) and not was_told_to_end)
        end)
        dispatchers.on_exit(0, 0)
      end,
    })
  )
  local terminate = rpc.terminate
  rpc.terminate = function()
    was_told_to_end = true
    terminate()
  end
  return rpc
end

---@return boolean is_running
function Connection:start()
  local cmd = not self.client_id and executable.find()
  if not cmd then
    return self.client_id ~= nil
  end
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.general.positionEncodings = { 'utf-8' }
  capabilities.experimental = { kognisant = { version = 1, editor = ABILITIES, saves = true } }
  self.client_id = vim.lsp.start({
    name = 'kognisant',
    cmd = function(dispatchers)
      return self:spawn(cmd, dispatchers)
    end,
    root_dir = self.root,
    capabilities = capabilities,
    init_options = self.hooks.settings(),
    handlers = self.hooks.handlers,
    flags = { debounce_text_changes = 50 },
    on_init = function(client)
      self:adopt(client)
    end,
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
  if self.client_id then
    self.hooks.on_start()
  end
  return self.client_id ~= nil
end

---@private
---@param client vim.lsp.Client
function Connection:adopt(client)
  self.client_id = client.id
  -- The server loads after it has initialised. A range sent meanwhile would be read against later text.
  ---@diagnostic disable-next-line: param-type-mismatch
  client:request('kognisant/status', {}, function()
    local queued = self.queued
    self.client, self.queued = client, {}
    self.hooks.on_ready()
    for _, send in ipairs(queued) do
      send(client)
    end
  end)
end

---@private
---@param is_crash boolean
function Connection:lose(is_crash)
  if vim.v.exiting ~= vim.NIL then
    return
  end
  local unanswered, should_start = self.unanswered, self.wants_restart
  self.client, self.client_id, self.queued, self.unanswered, self.wants_restart = nil, nil, {}, {}, false
  for reply in pairs(unanswered) do
    reply(nil, 'The server stopped before it answered.')
  end
  self.hooks.on_lost()
  if is_crash then
    table.insert(self.crashes, 1, vim.uv.now())
    local oldest = self.crashes[MOST_RESTARTS + 1]
    should_start = not oldest or vim.uv.now() - oldest > RESTART_WINDOW_MS
    if should_start then
      notify.warn('The server crashed, and is restarting.')
    else
      notify.error('The server keeps crashing. See :checkhealth kognisant, then :Kognisant restart.')
    end
  end
  if should_start then
    self:start()
  end
end

function Connection:restart()
  self.crashes = {}
  local client = self.client_id and vim.lsp.get_client_by_id(self.client_id)
  if client then
    self.wants_restart = true
    client:stop(true)
  elseif not self:start() then
    notify.error(executable.advice())
  end
end

---@private
---@param send fun(client: vim.lsp.Client)
function Connection:when_ready(send)
  if self.client then
    send(self.client)
  else
    table.insert(self.queued, send)
  end
end

---`on_reply` runs exactly once, also if the server is missing or dies.
---@param method string
---@param params table|fun(): table A function is called at the moment of sending.
---@param on_reply kognisant.Reply
function Connection:request(method, params, on_reply)
  if not self:start() then
    return on_reply(nil, executable.advice())
  end
  local function reply(result, failure)
    on_reply(result, failure)
  end
  self.unanswered[reply] = true
  self:when_ready(function(client)
    local sent = type(params) == 'function' and params() or params --[[@as table]]
    client:request(method --[[@as any]], sent, function(fault, result)
      if self.unanswered[reply] then
        self.unanswered[reply] = nil
        reply(Connection.without_nulls(result), fault and fault.message)
      end
    end)
  end)
end

---Like `request`, but a failure is shown to the user.
---@param method string
---@param params table
---@param on_result fun(result: any)
function Connection:ask(method, params, on_result)
  self:request(method, params, function(result, failure)
    if failure then
      notify.error(failure)
    else
      on_result(result)
    end
  end)
end

---@param method string
---@param params table
function Connection:tell(method, params)
  if self.client_id then
    self:when_ready(function(client)
      client:notify(method --[[@as any]], params)
    end)
  end
end

return Connection
