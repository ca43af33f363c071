" Kognisant's pipeline language.
if exists('b:current_syntax')
  finish
endif

syntax keyword sovDefinition pipeline fn nextgroup=sovName skipwhite
syntax keyword sovStatement let return
syntax keyword sovConditional if else
syntax keyword sovRepeat for in while
syntax keyword sovOperator and or not
syntax keyword sovBoolean true false
syntax keyword sovNull null
syntax match sovName /\k\+/ contained
syntax match sovOperator /|>/
syntax match sovNumber /\<\d\+\%(\.\d\+\)\=\%([eE][+-]\=\d\+\)\=\>/
syntax match sovCall /\<\K\k*\ze(/
syntax region sovString start=/\z(["']\)/ skip=/\\./ end=/\z1/ end=/$/ contains=sovEscape
syntax match sovEscape /\\\%([ntr\\"']\|u\x\{4}\)/ contained
syntax match sovComment "//.*" contains=sovTodo,@Spell
syntax keyword sovTodo TODO FIXME contained
syntax match sovDirective "^\s*//\s*@\%(every\|on\)\>.*" contains=sovString

highlight default link sovDefinition Keyword
highlight default link sovStatement Statement
highlight default link sovConditional Conditional
highlight default link sovRepeat Repeat
highlight default link sovOperator Operator
highlight default link sovBoolean Boolean
highlight default link sovNull Constant
highlight default link sovName Function
highlight default link sovNumber Number
highlight default link sovCall Function
highlight default link sovString String
highlight default link sovEscape SpecialChar
highlight default link sovComment Comment
highlight default link sovTodo Todo
highlight default link sovDirective PreProc

let b:current_syntax = 'sov'
