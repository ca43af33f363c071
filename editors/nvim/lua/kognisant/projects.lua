-- Which project a buffer belongs to.
local Project = require('kognisant.project')
local config = require('kognisant.config')

local M = {}

---@type table<string, kognisant.Project>
M.by_root = {}

---@type kognisant.Project?
local last_used

---@param root string
---@return kognisant.Project
local function project_at(root)
  M.by_root[root] = M.by_root[root] or Project.new(root)
  return M.by_root[root]
end

---The innermost known project of a file, or the owner of one of the plugin's own buffers.
---@param buf integer
---@return kognisant.Project?
function M.of(buf)
  local found = M.by_root[vim.b[buf].kognisant_root or '']
  for root, project in pairs(M.by_root) do
    if (not found or #root > #found.root) and project:holds(buf) then
      found = project
    end
  end
  return found
end

---@param buf integer
function M.attach(buf)
  local path = Project.file_of(buf)
  if not path then
    return
  end
  local root = config.options.autostart and not M.of(buf) and vim.fs.root(path, config.options.root_markers)
  if root then
    project_at(root).connection:start()
  end
  for _, project in pairs(M.by_root) do
    project:attach(buf)
  end
end

---For the working directory, whether or not a file is open.
function M.start_here()
  local root = config.options.autostart and vim.fs.root(vim.fn.getcwd(), config.options.root_markers)
  if root and not M.by_root[root] then
    project_at(root).connection:start()
  end
end

---The project that a command is about. A file outside any gets the working directory, or its own folder.
---@return kognisant.Project
function M.current()
  local path = Project.file_of(0)
  local project = M.of(0) or (not path and last_used)
  if not project then
    local cwd = vim.fs.normalize(vim.fn.getcwd(), { expand_env = false })
    local fallback = path and not vim.fs.relpath(cwd, path) and vim.fs.dirname(path) or cwd
    project = project_at(vim.fs.root(path or cwd, config.options.root_markers) or fallback)
  end
  last_used = project
  return project
end

---Like `current`, with its server running. If there is none, it says how to install one.
---@return kognisant.Project?
function M.started()
  local project = M.current()
  if project.connection:start() then
    return project
  end
  require('kognisant.ui.notify').error(require('kognisant.server.executable').advice())
end

function M.send_settings()
  for _, project in pairs(M.by_root) do
    project:configure(project:settings())
  end
end

vim.api.nvim_create_autocmd({ 'BufEnter', 'FocusGained' }, {
  group = vim.api.nvim_create_augroup('kognisant.projects', {}),
  desc = 'Follow the project in use, and changes to its trust',
  callback = function(event)
    last_used = M.of(event.buf) or last_used
    if last_used then
      last_used:sync_trust()
    end
  end,
})

return M
