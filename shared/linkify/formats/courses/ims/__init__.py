"""What QTI and Common Cartridge share. Both are IMS content packages, and a cartridge holds QTI."""
