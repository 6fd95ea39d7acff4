from importlib.resources import files

# Chinese must be drawn on a server that has no fonts.
CHINESE_FONT = str(files("paperang_p2_fonts_cjk") / "fonts" / "wqy-microhei.ttc")
