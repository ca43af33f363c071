vim.bo.commentstring = '// %s'
vim.bo.comments = '://'
vim.bo.smartindent = true
vim.b.undo_ftplugin = 'setlocal commentstring< comments< smartindent<'
