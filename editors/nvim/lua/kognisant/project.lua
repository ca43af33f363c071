-- A root folder, its server, and what that server has told the plugin.
local Connection = require('kognisant.server.connection')
local trust = require('kognisant.server.trust')

---@class kognisant.Project
---@field root string
---@field connection kognisant.Connection
---@field status kognisant.Status
---@field proposals kognisant.Proposal[] The user's, then the pipelines', newest first.
---@field turns table<string, kognisant.Turn>
---@field approvals kognisant.Approval[] Oldest first.
---@field chat? kognisant.Chat
---@field awaits_question? boolean The user's accept or rewind has not been answered yet.
---@field private is_trusted boolean As the server was last told.
local Project = {}
Project.__index = Project

---@param project kognisant.Project
---@return table<string, lsp.Handler>
local function handlers_for(project)
  ---@param module string
  ---@param name string
  ---@return lsp.Handler
  local function to(module, name)
    return function(_, params)
      return require(module)[name](project, Connection.without_nulls(params))
    end
  end
  return {
    ['kognisant/event'] = to('kognisant.turns', 'on_event'),
    ['kognisant/turnStarted'] = to('kognisant.inline', 'on_code_action'),
    ['kognisant/turnEnded'] = to('kognisant.turns', 'on_ended'),
    ['kognisant/approve'] = to('kognisant.approvals', 'on_question'),
    ['kognisant/lookUp'] = to('kognisant.knowledge', 'look_up'),
    ['kognisant/newErrors'] = to('kognisant.knowledge.new_errors', 'offer'),
    ['kognisant/save'] = function(_, params)
      require('kognisant.server.edits').save_files(params.uris)
      return vim.NIL
    end,
    ['workspace/applyEdit'] = function(_, params)
      return require('kognisant.server.edits').apply(params)
    end,
  }
end

---@param root string
---@return kognisant.Project
function Project.new(root)
  local self = setmetatable({ root = root, status = {}, proposals = {}, turns = {}, approvals = {} }, Project)
  self.connection = Connection.new(root, {
    handlers = handlers_for(self),
    settings = function()
      return self:settings()
    end,
    on_start = function()
      for _, buf in ipairs(vim.api.nvim_list_bufs()) do
        self:attach(buf)
      end
    end,
    on_ready = function()
      self:fetch_status(function(status)
        self.proposals = status.proposals
      end)
    end,
    on_lost = function()
      require('kognisant.approvals').void(self)
      require('kognisant.turns').fail_all(self, 'The server stopped before it answered.')
    end,
  })
  return self
end

---@param buf integer
---@return string? path Nil for a buffer that is no ordinary file.
function Project.file_of(buf)
  local name = vim.api.nvim_buf_is_loaded(buf) and vim.bo[buf].buftype == '' and vim.api.nvim_buf_get_name(buf) or ''
  if name ~= '' and not name:find('^%a[%w+.-]+://') and vim.fn.isdirectory(name) == 0 then
    local path = vim.fs.normalize(name, { expand_env = false })
    return not path:find('/.git/', 1, true) and path or nil
  end
end

---@param uri string
---@return string path Spelled as `file_of` spells it, which on Windows is with forward slashes.
function Project.path_of(uri)
  return vim.fs.normalize(vim.uri_to_fname(uri), { expand_env = false })
end

---@param buf integer
---@return boolean
function Project:holds(buf)
  local path = Project.file_of(buf)
  if not path or vim.fs.relpath(self.root, path) then
    return path ~= nil
  end
  local real_root, real_path = vim.uv.fs_realpath(self.root) or self.root, vim.uv.fs_realpath(path) or path
  return vim.fs.relpath(real_root, real_path) ~= nil
end

---@param buf integer
function Project:attach(buf)
  local client_id = self.connection.client_id
  if client_id and not vim.lsp.buf_is_attached(buf, client_id) and self:holds(buf) then
    vim.lsp.buf_attach_client(buf, client_id)
  end
end

---@return table
function Project:settings()
  self.is_trusted = trust.is_trusted(self.root)
  return vim.tbl_extend('keep', require('kognisant.config').server_settings(), { trusted = self.is_trusted })
end

---@param settings table
function Project:configure(settings)
  self.connection:tell('workspace/didChangeConfiguration', { settings = { kognisant = settings } })
end

function Project:sync_trust()
  if self.is_trusted ~= trust.is_trusted(self.root) then
    self:configure({ trusted = self:settings().trusted })
  end
end

---@param on_status? fun(status: table)
function Project:fetch_status(on_status)
  if not self.connection.client_id then
    return
  end
  local function params() -- The mode is that of the chat's session.
    return { sessionId = self.chat and self.chat.session_id }
  end
  self.connection:request('kognisant/status', params, function(status)
    if status then
      self.status = status
      if on_status then
        on_status(status)
        self:show_proposals()
      end
      self:show_status()
    end
  end)
end

function Project:show_status()
  if self.chat then
    self.chat:show_status()
  end
  vim.cmd.redrawstatus({ bang = true })
end

function Project:show_proposals()
  if #self.proposals > 0 or package.loaded['kognisant.inline.preview'] then
    require('kognisant.review').refresh(self)
    require('kognisant.inline.preview').refresh()
  end
  if self.chat then
    self.chat:show_proposal()
  end
  self:show_status()
end

return Project
